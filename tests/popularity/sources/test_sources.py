"""Each source's real client against a loopback server."""

import json
import logging
import threading
import time

import pytest
from pydantic import ValidationError
from sqlalchemy import select

from services.common import clock
from services.popularity.sources import errors, mastodon, store
from services.popularity.sources.errors import SourceError, http_error
from services.popularity.sources.models import SourceChange, SourceIn
from services.popularity.sources.runner import run_sources
from services.popularity.tables import posts
from tests.popularity.platforms import at_uri, commit, hang_up, lines, messages, reply, status, tweet
from tests.support.server import eventually

TOKEN = "token-that-must-not-leak"
RULES, STREAM, SEARCH = "/2/tweets/search/stream/rules", "/2/tweets/search/stream", "/2/tweets/search/recent"
TIMELINE, TRENDS = "/api/v1/timelines/public", "/api/v1/trends/links"
TOO_MANY = reply({"title": "Too Many Requests"}, status=429, headers={"x-rate-limit-reset": "1"})

# Each kind's settings, and the path that it reads.
KINDS = {
    "x-stream": ({"token": TOKEN, "rules": ["ferry"]}, STREAM),
    "x-search": ({"token": TOKEN, "query": "ferry", "interval": 0.1}, SEARCH),
    "bluesky": ({}, "/subscribe"),
    "mastodon": ({"interval": 0.1}, TIMELINE),
    "mastodon-trends": ({"interval": 0.1}, TRENDS),
}


class SourceHarness:
    def __init__(self, context, platform):
        self.context = context
        self._platform = platform

    def start(self):
        self.context.holds_lease.set()
        self._thread = threading.Thread(target=run_sources, args=(self.context,))
        self._thread.start()

    def stop(self):
        self.context.holds_lease.clear()
        self._thread.join()

    def add(self, kind, path="", **settings):
        url = self._platform.url.replace("http", "ws" if kind == "bluesky" else "http") + path
        with self.context.database.write() as connection:
            store.add(connection, SourceIn(id="it", kind=kind, url=url, **KINDS[kind][0] | settings))

    def change(self, **changes):
        with self.context.database.write() as connection:
            store.change(connection, "it", SourceChange(**changes))

    def source(self):
        with self.context.database.read() as connection:
            return store.one(connection, "it")

    def wait_for_status(self, status):
        return eventually(lambda: (source := self.source()).status == status and source)

    def posts(self):
        with self.context.database.read() as connection:
            return {row.id: row for row in connection.execute(select(posts).where(~posts.c.deleted))}

    def receives(self, *ids):
        eventually(lambda: self.posts().keys() == set(ids), seconds=30)
        return self.posts()


@pytest.fixture
def running(new_context, platform, caplog, monkeypatch):
    monkeypatch.setattr("services.popularity.sources.runner._POLL_SECONDS", 0.02)
    monkeypatch.setattr("services.popularity.sources.sink._FLUSH_SECONDS", 0.02)
    monkeypatch.setitem(errors._WAITS, "retrying", (0.02, 320))
    caplog.set_level(logging.DEBUG)
    platform.answer(RULES, reply({"data": [{"id": "1", "value": "ferry", "tag": "broadsheet"}]}))
    running = SourceHarness(new_context("popularity"), platform)
    running.start()
    yield running
    running.stop()
    assert TOKEN not in "".join(record.getMessage() for record in caplog.get_records("call"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_refused_key_is_reported_and_not_hammered(running, platform, kind):
    path = KINDS[kind][1]
    platform.answer(path, reply({"detail": f"Unauthorized: {KINDS[kind][0].get('token')}"}, status=401))
    running.add(kind)
    source = running.wait_for_status("unauthorized")
    assert "answered 401" in source.last_error
    assert TOKEN not in source.model_dump_json()
    assert source.retry_at - source.last_error_at >= 60
    assert len(platform.requests(path)) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_rate_limit_is_waited_out(running, platform, kind):
    reset = int(time.time()) + 600
    header = {"x-rate-limit-reset": str(reset)} if kind[0] == "x" else {"X-RateLimit-Reset": clock.iso(reset)}
    platform.answer(KINDS[kind][1], reply({"error": "Too many requests"}, status=429, headers=header))
    running.add(kind)
    assert running.wait_for_status("rate_limited").retry_at == pytest.approx(reset, abs=1)


def test_the_x_stream_reconnects_and_a_replay_counts_once(running, platform):
    long = tweet(1, "Cut short…", note_tweet={"text": "The whole of it"})
    retweet = tweet(2, "RT @kim: Cut…", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    platform.answer(
        STREAM,
        lines("", {"data": long}, "{not json", then="break"),
        lines({"data": long}, {"errors": [{"title": "operational-disconnect"}]}),
        TOO_MANY,
        lines({"data": retweet, "includes": {"tweets": [long]}}, then="close"),
        lines({"data": tweet(3)}),
    )
    running.add("x-stream")
    stored = running.receives("x:1", "x:2", "x:3")
    assert (stored["x:2"].text, stored["x:2"].original) == ("The whole of it", "x:1")
    assert running.wait_for_status("running").received == 3
    assert running.source().per_minute > 0
    request = platform.requests(STREAM)[0]
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"
    assert "note_tweet" in request.query["tweet.fields"]


def test_the_x_stream_replaces_its_own_rules_and_leaves_others_alone(running, platform):
    present = [{"id": "1", "value": "old", "tag": "broadsheet"}, {"id": "2", "value": "theirs"}]
    refused = {"errors": [{"value": "ferry", "title": "Invalid Rule"}]}
    platform.answer(RULES, reply({"data": present}), reply({}), reply(refused))
    running.add("x-stream")
    eventually(lambda: running.source().last_error == "X refused a rule: ferry; Invalid Rule")
    running.wait_for_status("retrying")
    assert [request.body for request in platform.requests(RULES)[1:3]] == [
        {"delete": {"ids": ["1"]}},
        {"add": [{"value": "ferry", "tag": "broadsheet"}]},
    ]


def test_the_x_budget_holds_across_restarts_and_renews_at_midnight(running, platform, monkeypatch):
    platform.answer(STREAM, *(lines(*({"data": tweet(day + n)} for n in range(30))) for day in (100, 200)))
    running.add("x-stream", daily_budget=10)
    assert running.wait_for_status("out_of_budget").spent_today == len(running.posts()) == 10
    running.change(paused=False)
    running.wait_for_status("out_of_budget")
    assert len(platform.requests(STREAM)) == 1
    monkeypatch.setattr(clock, "now", lambda: time.time() + clock.DAY)
    running.change(paused=False)
    eventually(lambda: len(running.posts()) == 20)


def page(*numbers, **meta):
    found = {"data": [tweet(n) for n in numbers]} if numbers else {}
    return reply(found | {"meta": ({"newest_id": str(numbers[0])} if numbers else {}) | meta})


def test_x_search_pages_through_errors_without_a_gap(running, platform):
    platform.answer(
        SEARCH, page(), page(9, 8, next_token="older"), TOO_MANY, page(next_token="oldest"), page(8, 7), page()
    )
    running.add("x-search")
    running.receives("x:9", "x:8", "x:7")
    eventually(lambda: len(platform.requests(SEARCH)) > 6)
    places = [(each.query.get("since_id"), each.query.get("next_token")) for each in platform.requests(SEARCH)]
    assert places[1:7] == [(None, None), (None, "older"), (None, "older"), (None, "oldest"), ("9", None), ("9", None)]
    assert "start_time" in platform.requests(SEARCH)[0].query


def test_x_search_asks_for_no_more_than_the_budget_allows(running, platform):
    platform.answer(SEARCH, hang_up, page(*range(20, 8, -1), next_token="older"))
    running.add("x-search", daily_budget=20)
    assert running.wait_for_status("out_of_budget").spent_today == 12
    assert {request.query["max_results"] for request in platform.requests(SEARCH)} == {"10"}


def test_jetstream_resumes_from_its_cursor_after_a_break_and_a_restart(running, platform):
    like = commit(3, {"subject": {"uri": at_uri(1)}}, collection="like", did="did:plc:lee")
    stray = commit(4, {"subject": {"uri": at_uri(99)}}, collection="like")
    platform.answer(
        "/subscribe",
        messages(commit(1), commit(2), then="break"),
        messages(commit(2), "not json", like, stray, commit(5, {"text": 7})),
        messages(commit(2, operation="delete"), commit(6)),
    )
    running.add("bluesky")
    liked = "at://did:plc:lee/app.bsky.feed.like/3"
    running.receives(at_uri(1), at_uri(2), liked)
    eventually(lambda: "not shaped like a post" in (running.source().last_error or ""))
    running.stop()
    running.start()
    running.receives(at_uri(1), liked, at_uri(6))
    first, second, third = platform.requests("/subscribe")
    assert len(first.query.getall("wantedCollections")) == 3
    assert "cursor" not in first.query
    assert (int(second.query["cursor"]), int(third.query["cursor"])) == (commit(2)["time_us"], commit(5)["time_us"])


def test_jetstream_2_falls_back_on_the_time_when_its_cursor_is_too_old(running, platform):
    def event(number, **record):
        flat = commit(number, {"text": "Hello", **record})["commit"]
        return {
            "$type": "message",
            "payload": flat | {"did": "did:plc:kim", "seq": number, "time": "2026-03-01T00:00:00Z"},
        }

    path = "/xrpc/network.bsky.jetstream.subscribeEvents"
    too_old = reply({"error": "CursorTooOld"}, status=400)
    platform.answer(path, messages(event(1), then="close"), too_old, messages(event(2, langs=["pt"]), event(3)))
    running.add("bluesky", path, languages=["en"])
    running.receives(at_uri(1), at_uri(3))
    assert [each.query.get("cursor") for each in platform.requests(path)] == [None, "1", "1772323200000000"]


def test_a_mastodon_timeline_is_read_on_from_the_last_status(running, platform):
    platform.answer(
        TIMELINE, reply([]), reply([status(10), status(9)]), hang_up, reply([status(11), status(10), {}]), reply([])
    )
    running.add("mastodon")
    running.receives(*(status(n)["uri"] for n in (9, 10, 11)))
    eventually(lambda: len(platform.requests(TIMELINE)) > 5)
    places = [each.query.get("min_id") for each in platform.requests(TIMELINE)]
    assert places[:6] == [None, None, "10", "10", "11", "11"]
    running.change(paused=True)
    running.wait_for_status("paused")


def test_with_a_token_mastodon_reports_edits_and_deletions(running, platform):
    platform.answer("/api/v1/timelines/tag/news", reply([status(2), status(1)]), reply([]))
    platform.answer("/api/v2/instance", reply({"configuration": {"urls": {"streaming": "ws" + platform.url[4:]}}}))
    edit = json.dumps(status(1, "<p>Better</p>", edited_at="2026-03-01T10:00:00Z"))
    events = lines(":thump", "event: status.update", f"data: {edit}", "", "event: delete", "data: 2", "")
    platform.answer("/api/v1/streaming/hashtag", lines(":)", then="break"), events)
    running.add("mastodon", tag="#news", token=TOKEN)
    eventually(lambda: {name: post.text for name, post in running.posts().items()} == {status(1)["uri"]: "Better"})


def test_the_token_goes_to_an_announced_host_only_where_that_is_safe(monkeypatch):
    monkeypatch.setattr(mastodon, "is_public_host", lambda host: host.endswith(".example"))
    assert mastodon._streaming_server("http://localhost:3000", "ws://localhost:4000") == "http://localhost:4000"
    assert mastodon._streaming_server("http://localhost:3000", "ws://live.example") == "https://live.example"
    with pytest.raises(SourceError, match="not a public address"):
        mastodon._streaming_server("https://toots.example", "wss://localhost")


def test_jetstream_follows_no_redirect(running, platform):
    platform.answer("/subscribe", reply({}, status=302, headers={"Location": "/inside"}))
    running.add("bluesky")
    assert "answered 302" in running.wait_for_status("retrying").last_error
    assert platform.requests("/inside") == []


def test_a_retweet_that_x_search_returns_counts_only_through_its_original(running, platform):
    retweet = tweet(2, "RT…", referenced_tweets=[{"type": "retweeted", "id": "1"}])
    included = {"tweets": [tweet(1, public_metrics={"retweet_count": 1})]}
    platform.answer(SEARCH, reply({"data": [retweet], "includes": included}), page())
    running.add("x-search")
    assert running.receives("x:1")["x:1"].reposts == 1


def test_a_trending_link_is_one_post_a_day_that_grows(running, platform):
    def trend(accounts):
        history = [{"day": "1772323200", "uses": "50", "accounts": accounts}, {"day": "1772236800", "accounts": "0"}]
        return reply([{"url": "https://news.example/ferry", "history": history}])

    platform.answer(TRENDS, reply([]), trend("5"), hang_up, trend("12"))
    running.add("mastodon-trends")
    eventually(lambda: [post.reposts for post in running.posts().values()] == [11])
    assert [post.links for post in running.posts().values()] == [["https://news.example/ferry"]]


def test_waits_double_up_to_a_limit():
    waits = [SourceError("down").wait(failures) for failures in (1, 2, 5, 5000)]
    assert waits == [pytest.approx(wait * 1.125, rel=0.12) for wait in (0.5, 1, 8, 320)]
    assert http_error("X", 503, {"retry-after": "90"}, "").wait(1) == pytest.approx(90, abs=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "x-search", "query": "news"}, "needs `token`"),
        ({"kind": "x-stream", "token": TOKEN}, "needs `rules`"),
        ({"kind": "mastodon"}, "needs `url`"),
        ({"kind": "bluesky", "query": "news"}, "takes no `query`"),
        ({"kind": "mastodon", "url": "http://toots.example", "token": TOKEN}, "in the clear"),
        ({"kind": "mastodon", "url": "https://kim:secret@toots.example"}, "no password"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        SourceIn(**settings)


def test_x_has_a_budget_by_default():
    assert SourceIn(kind="x-search", query="news", token=TOKEN).daily_budget == 1000
