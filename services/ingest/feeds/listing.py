"""Lists the feeds: with their status for operators, by name for readers, and for export as OPML."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sqlalchemy import Connection, case, func, select

from services.common.db.lookups import AnySelect
from services.ingest.feeds import redaction, store
from services.ingest.feeds.models import Feed, FeedName, FeedStatus
from services.ingest.formats.opml import Subscription
from services.ingest.tables import feeds, sightings

_OF_THIS_FEED = sightings.c.feed == feeds.c.id
_STATUS = case(
    (feeds.c.last_attempt_at.is_(None), "new"),
    (feeds.c.next_attempt_at.is_(None), "gone"),
    (feeds.c.failures > 0, "failing"),
    else_="ok",
)
_FEEDS = select(
    *(column for column in feeds.c if column.name in Feed.model_fields),
    feeds.c.trusted,
    _STATUS.label("status"),
    select(func.count()).where(_OF_THIS_FEED).scalar_subquery().label("articles"),
    select(func.max(sightings.c.published_at)).where(_OF_THIS_FEED).scalar_subquery().label("newest_article_at"),
)
_LISTED = select(feeds.c.id, feeds.c.url, feeds.c.title, feeds.c.folder, feeds.c.site_url, feeds.c.trusted)


def all_feeds(connection: Connection, statuses: Collection[FeedStatus] = (), *, for_admin: bool = False) -> list[Feed]:
    query = _FEEDS.where(_STATUS.in_(statuses)) if statuses else _FEEDS
    return [_feed(row, for_admin) for row in _in_order(connection, query)]


def feed_of(connection: Connection, feed: str, *, for_admin: bool = False) -> Feed:
    (row,) = _in_order(connection, _FEEDS.where(feeds.c.id == store.row_of(connection, feed).id))
    return _feed(row, for_admin)


def names(connection: Connection) -> list[FeedName]:
    return [FeedName.model_validate(row) for row in _in_order(connection, _LISTED)]


def subscriptions(connection: Connection, *, for_admin: bool = False) -> list[Subscription]:
    """The admin gets a whole copy, passwords included."""
    rows = _in_order(connection, _LISTED)
    if not for_admin:
        rows = [_with_addresses(_without_tokens(row), redaction.without_credentials) for row in rows]
    return [
        Subscription(url=row["url"], title=row["title"], folder=row["folder"], site_url=row["site_url"]) for row in rows
    ]


def _in_order(connection: Connection, query: AnySelect) -> list[dict[str, Any]]:
    """The rows by folder and title. Python sorts them, because SQLite ignores letter case only in ASCII."""
    result = connection.execute(query)
    columns = list(result.keys())
    rows = [dict(zip(columns, row, strict=True)) for row in result.all()]
    return sorted(rows, key=lambda row: ((row["folder"] or "").casefold(), (row["title"] or row["url"]).casefold()))


def _feed(row: dict[str, Any], for_admin: bool) -> Feed:
    shown = _with_addresses(row if for_admin else _without_tokens(row), redaction.with_hidden_credentials)
    return Feed.model_validate({name: shown[name] for name in Feed.model_fields})


def _without_tokens(row: dict[str, Any]) -> dict[str, Any]:
    """Editors share what they add, but what the admin added may not be meant for them."""
    labels = f"{row['title'] or ''} {row['folder'] or ''}"
    return _with_addresses(row, partial(redaction.with_hidden_tokens, labels=labels)) if row["trusted"] else row


def _with_addresses(row: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return row | {name: change(row[name]) for name in ("url", "added_url", "site_url") if row.get(name)}
