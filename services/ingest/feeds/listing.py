"""Lists the feeds: with their status for operators, by name for readers, and for export as OPML."""

import re
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, case, func, select

from services.common.db.lookups import AnySelect
from services.ingest.feeds import store
from services.ingest.feeds.models import Feed, FeedName, FeedStatus
from services.ingest.formats.opml import Subscription
from services.ingest.tables import feeds, sightings

# The user name is hidden as well as the password, since some sites take a token in its place.
_CREDENTIALS = re.compile(r"^(https?://)[^/?#]*@")
_OF_THIS_FEED = sightings.c.feed == feeds.c.id
_STATUS = case(
    (feeds.c.last_attempt_at.is_(None), "new"),
    (feeds.c.next_attempt_at.is_(None), "gone"),
    (feeds.c.failures > 0, "failing"),
    else_="ok",
)
_FEEDS = select(
    *(column for column in feeds.c if column.name in Feed.model_fields),
    _STATUS.label("status"),
    select(func.count()).where(_OF_THIS_FEED).scalar_subquery().label("articles"),
    select(func.max(sightings.c.published_at)).where(_OF_THIS_FEED).scalar_subquery().label("newest_article_at"),
)
_LISTED = select(feeds.c.id, feeds.c.url, feeds.c.title, feeds.c.folder, feeds.c.site_url)


def all_feeds(connection: Connection, statuses: Collection[FeedStatus] = ()) -> list[Feed]:
    return list(map(_feed, _in_order(connection, _FEEDS.where(_STATUS.in_(statuses)) if statuses else _FEEDS)))


def feed_of(connection: Connection, feed: str) -> Feed:
    (row,) = _in_order(connection, _FEEDS.where(feeds.c.id == store.row_of(connection, feed).id))
    return _feed(row)


def names(connection: Connection) -> list[FeedName]:
    return [FeedName.model_validate(row) for row in _in_order(connection, _LISTED)]


def subscriptions(connection: Connection) -> list[Subscription]:
    return [
        Subscription(url=row["url"], title=row["title"], folder=row["folder"], site_url=row["site_url"])
        for row in _in_order(connection, _LISTED)
    ]


def _in_order(connection: Connection, query: AnySelect) -> list[dict[str, Any]]:
    """The rows by folder and title. Python sorts them, because SQLite ignores letter case only in ASCII."""
    result = connection.execute(query)
    columns = list(result.keys())
    rows = [dict(zip(columns, row, strict=True)) for row in result.all()]
    return sorted(rows, key=lambda row: ((row["folder"] or "").casefold(), (row["title"] or row["url"]).casefold()))


def _feed(row: dict[str, Any]) -> Feed:
    hidden = {name: _CREDENTIALS.sub(r"\1***@", row[name]) for name in ("url", "added_url") if "@" in row[name]}
    return Feed.model_validate(row | hidden)
