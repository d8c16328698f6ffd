"""The poller on its own schedule, with no server."""

import threading

import pytest

from services.ingest.feeds import listing, store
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
    polling = threading.Thread(target=Poller(context, IngestSettings(poll_min_seconds=0.2, poll_max_seconds=0.5)).run)
    polling.start()
    yield context.database
    context.holds_lease.clear()
    polling.join()


def test_a_broken_feed_recovers_with_nobody_asking(database, site):
    url = site.serve("/rss", b"<rss version='2.0'><channel><ti", etag="same")
    with database.write() as connection:
        store.subscribe(connection, FeedIn(url=url))

    def feeds_that_are(status):
        with database.read() as connection:
            return listing.all_feeds(connection, [status])

    (feed,) = eventually(lambda: feeds_that_are("failing"))
    assert feed.last_error.startswith("The feed is cut short or damaged: unclosed token")
    site.serve("/rss", rss(item("Mended", "/1")), etag="same")
    (feed,) = eventually(lambda: feeds_that_are("ok"))
    assert (feed.articles, feed.last_error) == (1, None)
