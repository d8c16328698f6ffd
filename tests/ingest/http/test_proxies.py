"""Fetching through HTTP_PROXY and HTTPS_PROXY. Every name resolves to this machine, or to nothing."""

import asyncio
import socket

import pytest

from services.ingest.errors import FetchError
from services.ingest.http import address_guard
from services.ingest.http.address_guard import AddedAddress
from services.ingest.http.fetcher import Fetcher
from services.ingest.settings import IngestSettings
from tests.support.publisher import Publisher

FEED = "http://post.example/rss"


@pytest.fixture
def proxy(monkeypatch):
    look_up = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host == "unlisted.example":
            raise socket.gaierror
        return look_up("127.0.0.1", *arguments, **options)

    with Publisher() as proxy:
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        monkeypatch.setenv("no_proxy", "intranet.example")
        for scheme in ("http", "https"):
            monkeypatch.setenv(f"{scheme}_proxy", proxy.url.replace("//", "//desk:safe@"))
        yield proxy


def get(url, **settings):
    return asyncio.run(Fetcher(IngestSettings(**settings)).get(url, added=AddedAddress(url, trusted=True)))


def asked(proxy):
    return [target for target, _ in proxy.requests]


def test_the_typed_site_goes_to_the_proxy_by_name(proxy):
    proxy.serve("http://unlisted.example/rss", b"news")
    assert get("http://me:secret@unlisted.example/rss").body == b"news"
    assert proxy.requests[0][1]["Proxy-Authorization"] == "Basic ZGVzazpzYWZl"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "intranet.example"])
def test_loopback_and_no_proxy_go_direct(proxy, site, host):
    assert get(site.serve("/rss", b"near").replace("127.0.0.1", host)).body == b"near"
    assert asked(proxy) == []


@pytest.mark.parametrize(
    ("host", "refusal"),
    [
        ("127.0.0.1", "not a public address"),
        ("inside.example", "not a public address"),
        ("unlisted.example", "was not found.*BROADSHEET_FETCH_PROXY_GUARDS"),
    ],
)
def test_a_redirect_that_cannot_be_shown_to_be_public_never_reaches_the_proxy(proxy, site, host, refusal):
    proxy.serve(FEED, status=302, location=site.serve("/secret").replace("127.0.0.1", host))
    with pytest.raises(FetchError, match=refusal):
        get(FEED)
    assert (asked(proxy), site.requests) == ([FEED], [])


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_another_site_is_tunnelled_to_by_its_checked_address_and_under_its_own_name(proxy, monkeypatch, scheme):
    greetings = []

    def tunnel(request):
        request.send_response(200)
        request.end_headers()
        greetings.append(request.rfile.read1())
        request.wfile.write(b"This is not TLS.")

    monkeypatch.setattr(address_guard, "is_public", lambda _: True)
    proxy.serve(FEED, status=302, location=f"{scheme}://herald.example/rss")
    proxy.routes["127.0.0.1:443"] = tunnel
    with pytest.raises(FetchError, match="No secure connection"):
        get(FEED)
    assert asked(proxy) == [FEED, "127.0.0.1:443"]
    assert b"herald.example" in greetings[0]


def test_a_proxy_that_guards_is_given_every_name(proxy):
    proxy.serve(FEED, status=302, location="http://unlisted.example/rss")
    proxy.serve("http://unlisted.example/rss", b"news")
    assert get(FEED, fetch_proxy_guards=True).body == b"news"


def test_a_failing_proxy_is_named(proxy, monkeypatch):
    proxy.serve("post.example:443", status=403)
    with pytest.raises(FetchError, match="The proxy refused to connect to the site: 403 Forbidden"):
        get("https://post.example/rss")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(FetchError, match="Could not connect to the proxy"):
            get(FEED)
