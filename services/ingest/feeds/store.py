"""The feeds table."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from services.common import clock
from services.common.errors import NotFoundError
from services.ingest.articles import feed_membership, full_text_queue, ownership
from services.ingest.articles import store as article_store
from services.ingest.articles.deduplication import key, short_id
from services.ingest.articles.store import RowDict
from services.ingest.errors import FetchError
from services.ingest.feeds.models import FeedIn, FeedPatch
from services.ingest.tables import feeds, pages

_BY_ID = select(feeds).where(feeds.c.id == bindparam("feed"))
_KNOWN = select(feeds.c.id).where((feeds.c.id == bindparam("feed")) | (feeds.c.url == bindparam("address")))
_UPDATE = update(feeds).where(feeds.c.id == bindparam("feed"))
_POLL_REQUESTED = feeds.c.polls_asked > feeds.c.polls_answered
_DUE = (
    select(feeds.c.id)
    .where(_POLL_REQUESTED | (feeds.c.next_attempt_at <= bindparam("now")))
    .order_by(_POLL_REQUESTED.desc(), feeds.c.next_attempt_at)
)


def id_of(added_url: str) -> str:
    return short_id(key("feed", added_url))


def subscribe(connection: Connection, feed: FeedIn, *, trusted: bool) -> tuple[str, bool]:
    """The feed's id, and whether it is new. It is `trusted` when the admin adds it."""
    feed_id = id_of(feed.url)
    if known := connection.scalar(_KNOWN, {"feed": feed_id, "address": feed.url}):
        if trusted and known == feed_id:
            set_columns(connection, known, {"trusted": True})
        return known, False
    columns = feed.model_dump() | {"id": feed_id, "added_url": feed.url, "next_attempt_at": clock.now()}
    connection.execute(insert(feeds), columns | {"trusted": trusted})
    return feed_id, True


def row_of(connection: Connection, feed: str) -> Any:
    if row := connection.execute(_BY_ID, {"feed": feed}).first():
        return row
    raise NotFoundError(f'There is no feed "{feed}"; `broadsheet feeds list` shows their ids.')


def refuse_duplicate(connection: Connection, feed: str, url: str) -> None:
    duplicates = select(feeds.c.id).where(feeds.c.url == url, feeds.c.id != feed, feeds.c.last_success_at.is_not(None))
    if duplicate := connection.scalar(duplicates):
        raise FetchError(f"This address leads to feed {duplicate}, which you already have. Remove one of the two.")


def set_columns(connection: Connection, feed: str, columns: Mapping[str, Any]) -> None:
    connection.execute(_UPDATE, {"feed": feed, **columns})


def change(connection: Connection, feed: str, patch: FeedPatch) -> None:
    old, given = row_of(connection, feed), patch.model_dump(exclude_unset=True)
    if given:
        set_columns(connection, feed, given)
    if given.get("section", old.section) != old.section:
        for rows in _own_articles(connection, old):
            ours = [row for row in rows if row["section"] in (None, old.section)]
            article_store.save(connection, [row | {"section": patch.section or None} for row in ours])
    if given.get("full_text") is False:
        connection.execute(delete(pages).where(pages.c.feed == feed))
    elif given.get("full_text") and not old.full_text:
        since = clock.now() - feed_membership.KEPT_LIVE_FOR
        for rows in _own_articles(connection, old):
            full_text_queue.queue(connection, feed, (row for row in rows if row["published_at"] > since))


def _own_articles(connection: Connection, feed: Any) -> Iterator[list[RowDict]]:
    """In batches, the articles that the feed carries and may change."""
    for rows in feed_membership.carried_by(connection, feed.id):
        claimant = ownership.Claimant(feed.id, (feed.added_url, feed.url), feed.site_url, (row["url"] for row in rows))
        owners = ownership.owners_of(connection, (row["id"] for row in rows if row["from_feed"]))
        owned = (row for row in rows if row["id"] in owners)
        yield [row for row in owned if claimant.claim_to(row["url"]).may_change(owners[row["id"]], same_site=True)]


def unsubscribe(connection: Connection, feed: str) -> None:
    feed_membership.remove_feed(connection, row_of(connection, feed).id)
    connection.execute(delete(feeds).where(feeds.c.id == feed))


def request_poll(connection: Connection, feed: str | None) -> None:
    """Request a poll of one feed, or of all that are not gone."""
    which = feeds.c.id == row_of(connection, feed).id if feed else feeds.c.next_attempt_at.is_not(None)
    connection.execute(update(feeds).where(which).values(polls_asked=feeds.c.polls_asked + 1))


def pending_polls(connection: Connection, feed: str | None) -> int:
    waiting = select(func.count()).where(_POLL_REQUESTED)
    return connection.scalar(waiting.where(feeds.c.id == feed) if feed else waiting) or 0


def due(connection: Connection) -> list[str]:
    """Those that an operator asked for, then the longest overdue."""
    return list(connection.scalars(_DUE, {"now": clock.now()}))
