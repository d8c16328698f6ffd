"""Subscribing and polling. The feeds are on loopback, at 100 sites that take 100 ms to answer."""

import os
import time
from contextlib import ExitStack, contextmanager

import feedparser

from benchmarks.speed.imports import ABOUT_LINEAR, fresh_articles
from benchmarks.speed.report import Figure
from benchmarks.speed.timing import seconds_for, time_during_lists
from tests.support.publisher import Publisher, item, rss

PUBLISHER_COUNT = 100
LATENCY = 0.1
BASELINE_FEEDS = 40


@contextmanager
def published(size, corpus):
    """Gives the addresses. Each feed has one article; half answer 304, and half send the same document again."""
    with ExitStack() as running:
        publishers = [running.enter_context(Publisher(poll_seconds=0.2)) for _ in range(PUBLISHER_COUNT)]
        yield [_publish(publishers[number % PUBLISHER_COUNT], number, corpus) for number in range(size.feeds)]


def _publish(publisher, number, corpus):
    (article,) = fresh_articles(corpus, 1)
    document = rss(item(article["title"], article["url"], content_encoded=article["body"]), title=f"Feed {number}")
    url = publisher.serve(path := f"/{number}", document, **{"etag": '"1"'} if number % 2 else {})
    answer = publisher.routes[path]

    def answer_slowly(request):
        time.sleep(LATENCY)
        answer(request)

    publisher.routes[path] = answer_slowly
    return url


def subscribe(deployment, urls):
    api = deployment.api

    def add():
        for url in urls:
            api.write("/v1/feeds", {"url": url, "full_text": False}, wait=False)
        while any(feed["status"] != "ok" for feed in api.read("/v1/feeds")["items"]):
            time.sleep(0.5)
        deployment.until_recommendable()

    yield Figure("feeds of one article added, to recommendable", len(urls) / seconds_for(add), "/s", None, ABOUT_LINEAR)
    # This one also waits for what the new articles set off.
    api.write("/v1/feeds/poll")
    deployment.wait_until_idle()
    seconds, p99 = time_during_lists(api, lambda: api.write("/v1/feeds/poll"))
    assert {(feed["status"], feed["articles"]) for feed in api.read("/v1/feeds")["items"]} == {("ok", 1)}
    yield Figure("unchanged feeds polled", len(urls) / seconds, "/s", 1_000 / 30, ABOUT_LINEAR)
    yield Figure("lists during that round, p99", p99, "ms", 100)
    baseline = BASELINE_FEEDS / seconds_for(lambda: _poll_with_feedparser(urls[:BASELINE_FEEDS]))
    yield Figure("polling beside a feedparser loop", len(urls) / seconds / baseline, "x", 2, None)


def unsubscribe(deployment):
    for feed in deployment.api.read("/v1/feeds")["items"]:
        deployment.api.write(f"/v1/feeds/{feed['id']}", method="DELETE", wait=False)


def _poll_with_feedparser(urls):
    os.environ["no_proxy"] = "127.0.0.1"
    for number, url in enumerate(urls):
        assert feedparser.parse(url, etag='"1"' if number % 2 else None).status in (200, 304)
