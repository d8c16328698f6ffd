"""Subscriptions and polling, on one running server, against sites on loopback."""

import json
from datetime import datetime

import pytest

from tests.support.callers import refusal, server_key
from tests.support.publisher import item, rss
from tests.support.server import Api, eventually

SETTINGS = {"language": "de"}

STORY = "The harbour board voted on Tuesday to dredge the channel, which has been silting up since the storm. " * 6
PAGE = f"""<html lang="en-GB"><head><meta name="author" content="Mara Quill">
<meta property="og:image" content="/lead.jpg"></head><body><nav><a href="/">Home</a></nav>
<article><h1>Dredging</h1>
<p>{STORY}</p><p>Work starts in the spring, and will take a year.</p></article></body></html>"""


@pytest.fixture(autouse=True)
def _unsubscribe(server, site):
    """Before the site's port can pass to someone else."""
    yield
    for feed in server.read("/v1/feeds")["items"]:
        server.delete(f"/v1/feeds/{feed['id']}")


def add(server, url, **options):
    return server.write("/v1/feeds", {"url": url, "full_text": False} | options)


def poll(server, feed):
    return server.write(f"/v1/feeds/{feed['id']}/poll")


def articles(server, feed):
    return server.read("/v1/articles", feed=feed["id"])["items"]


def wait_of(feed):
    next_attempt, last_attempt = (datetime.fromisoformat(feed[f"{which}_attempt_at"]) for which in ("next", "last"))
    return (next_attempt - last_attempt).total_seconds()


def test_a_feed_is_read_and_then_asked_conditionally(server, site):
    modified = "Mon, 05 Jan 2026 10:00:00 GMT"
    url = site.serve("/rss", rss(item("Die Häuser am Hafen", "/1")), etag='W/"v1"', last_modified=modified)
    feed = add(server, url, section="Local")
    assert (feed["status"], feed["title"], feed["articles"]) == ("ok", "The Harbour Post", 1)
    assert [(one["url"], one["section"]) for one in articles(server, feed)] == [(f"{site.url}/1", "Local")]
    assert server.read("/v1/search", q="Haus", feed=feed["id"])["total"] == 1
    assert poll(server, feed)["last_success_at"] > feed["last_success_at"]
    assert (site.asked("/rss")[1]["If-None-Match"], site.asked("/rss")[1]["If-Modified-Since"]) == ('W/"v1"', modified)
    assert add(server, url)["id"] == feed["id"]


@pytest.mark.parametrize(("status", "polled_next"), [(301, "/new"), (308, "/new"), (302, "/old"), (307, "/old")])
def test_only_a_permanent_redirect_moves_a_feed(server, site, status, polled_next):
    site.serve("/new", rss())
    assert add(server, site.serve("/old", status=status, location="/new"))["url"] == site.url + polled_next


def test_a_permanent_redirect_to_something_else_does_not_move_it(server, site):
    feed = add(server, site.serve("/rss", rss()))
    site.serve("/rss", status=301, location=site.serve("/sorry", PAGE.encode()))
    feed = poll(server, feed)
    assert (feed["url"], feed["last_error"]) == (f"{site.url}/rss", "This is not a feed: it is a web page.")


def test_a_failing_feed_says_why_waits_as_told_and_recovers(server, site):
    feed = add(server, site.serve("/rss", status=429, retry_after="9000"))
    assert feed["last_error"] == "The site answered 429 Too Many Requests. The site asks us to come less often."
    assert (feed["status"], feed["last_success_at"]) == ("failing", None)
    assert server.read("/v1/feeds", status=["failing", "gone"])["items"] == [feed]
    assert server.read("/v1/feeds", status="ok")["items"] == []
    assert 9000 <= wait_of(feed) <= 9901
    site.serve("/rss", status=410)
    feed = poll(server, feed)
    assert (feed["status"], feed["next_attempt_at"]) == ("gone", None)
    site.serve("/rss", rss())
    feed = poll(server, feed)
    assert (feed["status"], feed["last_error"], feed["failures"]) == ("ok", None, 0)


def test_dripping_feeds_delay_no_other_even_on_their_own_site(server, site):
    for number in range(6):
        server.post("/v1/feeds", json={"url": site.drip(f"/drip{number}")})
    assert add(server, site.serve("/rss", rss()))["status"] == "ok"
    assert sorted(feed["status"] for feed in server.read("/v1/feeds")["items"]) == ["new"] * 6 + ["ok"]


@pytest.mark.parametrize(
    ("head", "path"),
    [
        (
            '<link rel="alternate" type="application/rss+xml" title="Comments" href="/c">'
            '<link rel="alternate" type="application/atom+xml" href="news/main">',
            "/news/main",
        ),
        ("", "/rss.xml"),
    ],
)
def test_the_feed_is_found_from_the_site(server, site, head, path):
    site.serve("/c", rss())
    site.serve(path, rss())
    feed = add(server, site.serve("/", f"<!doctype html><html><head>{head}</head><body>Hi</body></html>".encode()))
    assert (feed["url"], feed["status"]) == (site.url + path, "ok")


def test_a_site_without_a_feed_says_so(server, site):
    assert "It leads to no feed that could be read" in add(server, site.serve("/", PAGE.encode()))["last_error"]


def test_teasers_get_their_full_text_where_robots_and_the_guard_allow(server, site, other_site):
    site.serve("/robots.txt", b"User-agent: *\nDisallow: /*/private")
    links = [site.serve("/a/private", PAGE.encode()), site.serve("/hop", status=302, location="/b/private")]
    links += [other_site.serve("/inside", PAGE.encode()), site.serve("/open", PAGE.encode(), content_type="text/html")]
    teasers = (item(f"Story {number}", link, description="A teaser.") for number, link in enumerate(links))
    feed = add(server, site.serve("/rss", rss(*teasers)))
    assert {path for path, _ in site.requests} == {"/rss"}

    site.serve("/rss", rss(*(item(f"Story {n}", link, description="Teaser.") for n, link in enumerate(links))))
    server.write(f"/v1/feeds/{feed['id']}", {"full_text": True}, method="PATCH")
    path = f"/v1/articles/{articles(server, feed)[-1]['id']}"
    eventually(lambda: server.read(path)["body"])
    poll(server, feed)
    article = server.read(path)
    assert article["body"].endswith(f"{STORY.strip()}\n\nWork starts in the spring, and will take a year.")
    assert (article["author"], article["image"], article["language"]) == ("Mara Quill", f"{site.url}/lead.jpg", "en")
    assert article["summary"] == "Teaser."
    assert {path for path, _ in site.requests} == {"/rss", "/robots.txt", "/hop", "/open"}
    assert other_site.requests == []


def test_a_new_section_reaches_the_articles_and_removal_leaves_them(server, site):
    feed = add(server, site.serve("/rss", rss(item("Regatta", "/1"))))
    server.write(f"/v1/feeds/{feed['id']}", {"section": "Sailing"}, method="PATCH")
    server.write(f"/v1/feeds/{feed['id']}", method="DELETE")
    assert [(one["title"], one["feeds"]) for one in server.read("/v1/search", section="Sailing")["items"]] == [
        ("Regatta", [])
    ]
    assert server.post(f"/v1/feeds/{feed['id']}/poll").status_code == 404


@pytest.mark.parametrize(
    "url", ["", "file:///etc/hosts", "javascript:alert(1)", "http://", "two words", "http://a:99999"]
)
def test_a_bad_address_is_refused(server, url):
    reply = server.post("/v1/feeds", json={"url": url})
    assert reply.json()["detail"] == "url: should be the http:// or https:// address of a feed or a site"


def test_the_commands_add_export_remove_and_import(server, site, tmp_path):
    url = site.serve("/rss?a=1&b=2", rss())
    assert "ok  Coast/The Harbour Post" in server.cli("feeds", "add", url, "--folder", "Coast").stdout
    assert server.cli("feeds", "export", tmp_path / "feeds.opml").returncode == 0
    assert server.cli("feeds", "remove", url).returncode == 0
    assert "Feeds: 1 added, 0 already there" in server.cli("feeds", "import", tmp_path / "feeds.opml").stdout
    site.serve("/rss?a=1&b=2", status=404)
    polled = server.cli("feeds", "poll")
    assert polled.returncode == 1
    assert "The site answered 404 Not Found." in polled.stdout
    (feed,) = json.loads(server.cli("feeds", "list", "--json").stdout)["items"]
    assert (feed["url"], feed["folder"], feed["section"]) == (url, "Coast", "Coast")


def test_the_starter_list_can_be_read_without_subscribing(server):
    starters = server.read("/v1/feeds/starter")["items"]
    assert len({feed["url"] for feed in starters if feed["url"].startswith("https://")}) == len(starters) >= 12
    assert server.read("/v1/feeds")["items"] == []


def test_a_site_whose_feed_is_already_there_is_not_a_second_feed(server, site):
    feed = add(server, site.serve("/feed", rss()))
    assert f"leads to feed {feed['id']}" in add(server, site.serve("/", PAGE.encode()))["last_error"]


@pytest.mark.parametrize("credentials", ["secret", "secret:", "kim:secret"])
def test_a_private_feeds_address_is_not_given_away(server, site, credentials):
    own = site.serve("/rss?key=hush", rss(item(f"No link {site.url}"), item("Anchor", "#two"), link=""))
    feed = add(server, own.replace("//", f"//{credentials}@"))
    assert feed["url"] == feed["added_url"] == own.replace("//", "//***@")
    assert {one["url"] for one in articles(server, feed)} == {f"{site.url}/", f"{site.url}/#two"}


def test_a_feed_is_removed_by_the_address_that_was_typed(server, site):
    typed = site.serve("/rss", rss()).replace("http://", "kim%40post:secret@")
    server.post("/v1/feeds", json={"url": f"https://{typed}"})
    assert server.cli("feeds", "remove", typed).stderr == ""
    assert server.read("/v1/feeds")["items"] == []


def test_a_full_width_bracket_in_a_host_fails_nothing_else(server, site):
    odd = "https://a\uff3bb.example/x"
    feed = add(server, site.serve("/rss", rss(item("Odd", odd), item("Plain", "/1"))))
    assert (feed["status"], feed["articles"]) == ("ok", 2)
    assert server.add_articles({"id": "odd", "url": f"{odd}/2"})["created"] == 1


@pytest.fixture
def editor(server):
    with Api(server.url, server_key(server, "editorial")) as editor:
        yield editor


def test_only_the_admin_adds_a_feed_at_a_private_address(server, editor, site):
    url = site.serve("/rss", rss())
    refused = "Only the admin may add a feed that is not at a public address."
    for typed in url, url.replace("127.0.0.1", "localhost"):
        assert refusal(editor.post("/v1/feeds", json={"url": typed})) == (403, refused)
    listed = editor.post("/v1/feeds/opml", content=f'<opml><body><outline xmlUrl="{url}"/></body></opml>').json()
    assert listed == {"added": 0, "known": 0, "problems": [f"{url!r}: {refused}"]}
    assert (server.read("/v1/feeds")["items"], site.requests) == ([], [])


@pytest.mark.parametrize(("login", "path"), [("kim:hush@", "/rss"), ("", "/rss?key=hush"), ("", "/hush/rss")])
def test_only_the_admin_sees_the_secret_in_a_feeds_address(server, editor, site, login, path):
    url = site.serve(path, rss(link=f"{site.url}{path}&amp;page=1")).replace("//", f"//{login}")
    one, plain = f"/v1/feeds/{add(server, url)['id']}", add(server, site.serve("/news/feed.xml", rss()))["url"]
    replies = [editor.get(route) for route in ("/v1/feeds", "/v1/feeds/opml", one)]
    replies += [editor.post(f"{one}/poll"), editor.post("/v1/feeds/poll"), editor.patch(one, json={"folder": "A"})]
    assert [(reply.status_code, "hush" in reply.text) for reply in replies] == [(200, False)] * 6
    assert f'xmlUrl="{plain}"' in replies[1].text
    assert f'xmlUrl="{url}"' in server.get("/v1/feeds/opml").text


def test_another_feed_cannot_rewrite_a_publishers_article(server, site, other_site):
    feed = add(server, site.serve("/rss", rss(item("Lock reopens", "/lock", guid="1"), link=site.url)))
    before = articles(server, feed)[0]
    links = add(server, other_site.serve("/rss", rss(item("Look", before["url"], guid="b"), link=site.url)))
    other_site.serve("/rss", rss(item("Lock bursts", before["url"], guid="b", pubDate="2020-01-01"), link=site.url))
    poll(server, links)
    assert articles(server, feed) == [before | {"feeds": sorted([feed["id"], links["id"]])}]


def test_one_feed_is_one_publisher_however_many_hosts_it_links_to(server, site):
    title = "Volcano erupts on Skerrow and the whole island is evacuated"
    reports = (item(title, f"https://paper{number}.example/volcano", description=title) for number in range(4))
    add(server, site.serve("/rss", rss(*reports)))
    listed = [one for one in server.recommend(limit=100) if one["title"] == title]
    assert {one["popularity_parts"]["coverage"] for one in listed} == {0}
