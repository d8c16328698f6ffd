from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import feedparser
import httpx
import pytest

from services.common import clock
from services.common.auth.list_ids import short_id
from services.common.errors import ConflictError
from services.hybrid.digests import store
from services.hybrid.jobs import purge_expired
from tests.support.callers import refusal
from tests.support.news import article, hours_ago, named, run_of

SETTINGS = {"matching": "plain", "min_live": 0}


def digests(server, edition, *readers, **options):
    return server.write("/v1/digests", {"edition": edition, "readers": readers, **options})["digests"]


def ids(digest):
    return [item["id"] for item in digest["items"]]


@pytest.fixture(scope="module", autouse=True)
def _newest_first(server):
    server.place("newest", strategy="latest", limit=3)


def test_each_reader_gets_their_own_list(server):
    server.add_articles(*run_of("own", 5, categories={"Arts": 1}), article("match", 9, categories={"Sports": 1}))
    server.set_profile("fan", {"Sports": 1})
    server.set_profile("critic", {"Arts": 1})
    fan, critic, unknown = digests(server, "own", "fan", "critic", "stranger", "fan", limit=1)
    assert (fan["reader"], ids(fan), critic["items"][0]["section"]) == ("fan", ["match"], "own")
    assert len(unknown["items"]) == 1
    assert fan["items"][0].keys() == server.recommend()[0].keys()


def test_nothing_read_or_sent_comes_again_and_a_preview_changes_nothing(server):
    server.add_articles(*run_of("daily", 8))
    options = {"placement": "newest", "section": ["daily"]}
    server.add_reads("ada", "daily-1")
    assert ids(*digests(server, "draft", "ada", preview=True, **options)) == named("daily", 0, 2, 3)
    editions = [ids(*digests(server, day, "ada", **options)) for day in ("mon", "tue", "wed", "thu")]
    assert editions == [named("daily", 0, 2, 3), named("daily", 4, 5, 6), ["daily-7"], []]

    server.write("/v1/readers/ada/data", method="DELETE")
    assert ids(*digests(server, "fri", "ada", **options)) == named("daily", 0, 1, 2)


def test_a_retry_is_the_same_but_for_what_was_withdrawn_or_blocked(server):
    server.add_articles(*run_of("retry", 6))
    options = {"placement": "newest", "section": ["retry"]}
    first = digests(server, "one", "bea", **options)
    server.add_articles(article("newer", 0, section="retry"))
    server.add_reads("bea", "retry-0")
    assert digests(server, "one", "bea", **options) == first

    server.write("/v1/articles/retry-1", method="DELETE")
    server.rule("block", "retry-2", placement="newest")
    (again,) = digests(server, "one", "bea", **options)
    assert (short_id(again["id"]), ids(again)) == (short_id(first[0]["id"]), ["retry-0", "newer", "retry-3"])
    assert ids(*digests(server, "two", "bea", **options)) == named("retry", 4, 5)


def test_retries_that_overlap_agree(server):
    server.add_articles(*run_of("race", 6))
    readers = [f"racer {n}" for n in range(250)]
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda _: digests(server, "race", *readers, placement="newest"), range(3))
    assert others == [first, first]


def test_a_weekly_window_reaches_past_the_live_articles(server):
    server.add_articles(*(article(f"day {n}", 24 * n + 1, section="week") for n in (0, 2, 5, 6, 8)))
    (digest,) = digests(server, "week", "cy", section=["week"], since=hours_ago(24 * 7), until=hours_ago(24))
    assert sorted(ids(digest)) == ["day 2", "day 5", "day 6"]


def test_too_much_at_once_is_refused(server):
    reply = server.post("/v1/digests", json={"edition": "e", "readers": ["r"] * 5000, "limit": 50})
    assert refusal(reply) == (422, "readers: one call gives 100,000 items at most; send fewer at a time")


def test_an_old_editions_name_cannot_be_used_again_but_what_it_sent_is_remembered(new_context, monkeypatch):
    context, sent, now = new_context("hybrid"), [{"id": "a", "story": "s"}], clock.now()
    store.save(context.database, "morning", {"ada": {"items": sent}}, store.DigestHistory({}, {}))
    monkeypatch.setattr(clock, "now", lambda: now + 4 * clock.DAY)
    purge_expired(context)
    assert store.load(context.database, "evening", ["ada"]).sent == {"ada": sent}
    with pytest.raises(ConflictError, match="give each a name of its own"):
        store.load(context.database, "morning", ["ada"])


def test_the_atom_feed_is_ranked_private_and_keeps_text_as_text(server):
    title = "<b>Tom</b> & “Jerry” ]]>"
    server.add_articles(
        article("paid", 3, title=title, section="atom", restricted=True, body="Secret.", categories={"Money": 1}),
        *run_of("atom", 2),
    )
    server.set_profile("dee", {"Money": 1})
    server.add_reads("dee", "atom-1")
    server.place("for-you", title="For you", alpha=0)
    token = server.write("/v1/readers/dee/feed-token")["token"]

    def fetch(**query):
        return httpx.get(f"{server.url}/v1/atom", params={"token": token, "section": "atom"} | query, trust_env=False)

    reply = fetch()
    feed = feedparser.parse(reply.text)
    assert (feed.version, feed.bozo, feed.feed.title) == ("atom10", False, "For you")
    assert [entry.link for entry in feed.entries] == ["https://news.example/paid", "https://news.example/atom-0"]
    assert (
        ElementTree.fromstring(reply.content).findtext("{*}entry/{*}title") == server.read("/v1/articles/paid")["title"]
    )
    assert "Secret" not in reply.text
    assert fetch(reader="ada").status_code == 403
    server.write("/v1/readers/dee/feed-token", method="DELETE")
    assert fetch().status_code == 401
