import asyncio
import gzip
import socket
import threading
import time
from contextlib import nullcontext

import pytest

from services.common import clock
from services.ingest.errors import FetchError
from services.ingest.http import fetcher
from services.ingest.http.address_guard import AddedAddress, is_public
from services.ingest.http.fetcher import Fetcher
from services.ingest.http.robots import Robots
from services.ingest.settings import IngestSettings


def get(url, **settings):
    return asyncio.run(Fetcher(IngestSettings(**settings)).get(url, added=AddedAddress(url, trusted=True)))


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
def test_addresses_that_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_redirect_to_another_private_server_is_refused(site, other_site, host):
    target = other_site.serve("/inside").replace("127.0.0.1", host)
    with pytest.raises(FetchError, match="which is not a public address"):
        get(site.serve("/rss", status=302, location=target))
    assert other_site.requests == []


@pytest.mark.parametrize(("location", "reason"), [("/rss", "in a loop"), ("mailto:a@b.example", "not a web address")])
def test_redirects_that_lead_nowhere(site, location, reason):
    with pytest.raises(FetchError, match=reason):
        get(site.serve("/rss", status=301, location=location))


def test_a_move_counts_only_up_to_the_first_temporary_redirect(site):
    site.serve("/b", status=302, location=site.serve("/c", status=301, location=site.serve("/d", b"here")))
    fetched = get(site.serve("/a", status=301, location="/b"))
    assert (fetched.moved_to, fetched.url, fetched.body) == (f"{site.url}/b", f"{site.url}/d", b"here")


def test_the_deadline_is_on_the_whole_request(site):
    with pytest.raises(FetchError, match=r"did not finish answering in 0\.4 s"):
        get(site.drip("/rss"), fetch_timeout_seconds=0.4)


@pytest.mark.parametrize("headers", [{"content_encoding": "gzip"}, {}])
def test_the_size_limit_is_on_what_comes_out_of_gzip(site, headers):
    assert get(site.serve("/fits", gzip.compress(b"x" * 100_000), **headers), fetch_max_mb=0.1).body == b"x" * 100_000
    with pytest.raises(FetchError, match=r"too large: the limit is 0\.1 MB"):
        get(site.serve("/bomb", gzip.compress(b"x" * 20_000_000), **headers), fetch_max_mb=0.1)


def test_failures_are_put_in_plain_words(site):
    with pytest.raises(FetchError, match="broke off the connection"):
        get(site.serve("/short", b"half", content_length="100"))
    with pytest.raises(FetchError, match="may speak only http://"):
        get(site.url.replace("http", "https"), fetch_timeout_seconds=3)


def test_a_site_that_is_down():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(FetchError, match="the site is down"):
            get(f"http://127.0.0.1:{silent.getsockname()[1]}/")


def test_retry_after_as_a_date(site, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: 1773757800.0)
    with pytest.raises(FetchError) as refusal:
        get(site.serve("/rss", status=503, retry_after="Tue, 17 Mar 2026 15:30:00 GMT"))
    assert refusal.value.retry_after == 3600


def test_a_password_is_sent_but_does_not_leak_into_links(site):
    fetched = get(site.serve("/rss").replace("//", "//desk:s%40fe@"))
    assert site.asked("/rss")[0]["Authorization"] == "Basic ZGVzazpzQGZl"
    assert fetched.url == f"{site.url}/rss"


def test_a_site_gets_only_a_few_requests_at_once(site, monkeypatch):
    monkeypatch.setattr(fetcher, "SLOT_SECONDS", 60)
    together, inside, peaks = threading.Barrier(fetcher.REQUESTS_PER_HOST), set(), []

    def answer(request):
        inside.add(request)
        together.wait(30)
        time.sleep(0.05)
        peaks.append(len(inside))
        inside.remove(request)
        request.send_response(200)
        request.end_headers()

    async def burst():
        fetcher = Fetcher(IngestSettings())
        await asyncio.gather(
            *(fetcher.get(f"{site.url}/rss", added=AddedAddress(site.url, trusted=True)) for _ in range(12))
        )

    site.routes["/rss"] = answer
    asyncio.run(burst())
    assert max(peaks) == fetcher.REQUESTS_PER_HOST


@pytest.mark.parametrize(
    ("status", "rules", "refusal"),
    [
        (404, b"", None),
        (200, b"User-agent: *\nDisallow: /\nAllow: /news/*.html$", None),
        (200, b"\xef\xbb\xbfUser-agent: broadsheet\nDisallow: /news\n\nUser-agent: *\nAllow: /", "forbids"),
        (503, b"", "503"),
    ],
)
def test_robots_txt(site, status, rules, refusal):
    site.serve("/robots.txt", rules, status)
    checking = Robots(Fetcher(IngestSettings())).check(
        f"{site.url}/news/1.html", added=AddedAddress(site.url, trusted=True)
    )
    with pytest.raises(FetchError, match=refusal) if refusal else nullcontext():
        asyncio.run(checking)
    assert len(site.asked("/robots.txt")) == 1


def test_an_answer_of_another_type_is_refused_unread(site):
    def endless_audio(request):
        request.send_response(200)
        request.send_header("Content-Type", "audio/mpeg")
        request.end_headers()
        site.closing.wait()

    site.routes["/episode"] = endless_audio
    with pytest.raises(FetchError, match="The answer is audio/mpeg, not html") as refused:
        asyncio.run(
            Fetcher(IngestSettings()).get(
                f"{site.url}/episode", added=AddedAddress(site.url, trusted=True), only="html"
            )
        )
    assert refused.value.is_final


def test_a_page_that_is_too_large_or_not_public_is_not_worth_another_try(site, other_site):
    for url in site.serve("/large", b"x" * 2000), site.serve("/hop", status=302, location=other_site.url):
        with pytest.raises(FetchError, match=r"too large|not a public address") as refused:
            get(url, fetch_max_mb=0.001)
        assert refused.value.is_final
