"""The poller on its own schedule, with no server."""

import asyncio
import threading

import pytest

from services.ingest.feeds import listing, polling, store
from services.ingest.feeds.models import FeedIn
from services.ingest.feeds.polling import Poller
from services.ingest.settings import IngestSettings
from tests.support.publisher import item, rss
from tests.support.server import eventually


@pytest.fixture
def database(new_context, site):
    """With a poller that stops before the site does."""
    context = new_context("ingest")
    context.holds_lease.set()
    poller = threading.Thread(target=Poller(context, IngestSettings(poll_min_seconds=0.2, poll_max_seconds=0.5)).run)
    poller.start()
    yield context.database
    context.holds_lease.clear()
    poller.join()


def test_a_broken_feed_recovers_with_nobody_asking(database, site):
    url = site.serve("/rss", b"<rss version='2.0'><channel><ti", etag="same")
    with database.write() as connection:
        store.subscribe(connection, FeedIn(url=url), trusted=True)

    def feeds_that_are(status):
        with database.read() as connection:
            return listing.all_feeds(connection, [status])

    (feed,) = eventually(lambda: feeds_that_are("failing"))
    assert feed.last_error.startswith("The feed is cut short or damaged: unclosed token")
    site.serve("/rss", rss(item("Mended", "/1")), etag="same")
    (feed,) = eventually(lambda: feeds_that_are("ok"))
    assert (feed.articles, feed.last_error) == (1, None)


def first_failure(database):
    def failing():
        with database.read() as connection:
            return listing.all_feeds(connection, ["failing"])

    return eventually(failing, seconds=20)[0].last_error


def test_an_editors_feed_that_has_come_to_lead_to_a_private_address_is_not_fetched(database, site):
    with database.write() as connection:
        store.subscribe(connection, FeedIn(url=site.serve("/rss", rss())), trusted=False)
    assert "which is not a public address" in first_failure(database)
    assert site.requests == []


def test_a_feed_whose_poll_never_ended_waits_before_it_is_fetched_again(database, site, monkeypatch):
    def crash(*_, **__):
        # Like the end of the process, this passes every handler, so the poll stores no outcome.
        raise asyncio.CancelledError

    monkeypatch.setattr(polling, "parse_feed", crash)
    monkeypatch.setattr(polling.schedule, "back_off", lambda *_, **__: 60)
    with database.write() as connection:
        store.subscribe(connection, FeedIn(url=site.serve("/rss", rss())), trusted=True)
    assert first_failure(database) == "Broadsheet stopped while it was reading this feed, perhaps for lack of memory."
    assert len(site.requests) == 1
