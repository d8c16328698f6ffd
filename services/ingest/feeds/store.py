"""The feeds table."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from services.common import clock
from services.common.errors import NotFoundError
from services.ingest.articles import sightings, teasers
from services.ingest.articles import store as article_store
from services.ingest.articles.identity import key, short_id
from services.ingest.errors import IntakeError
from services.ingest.feeds.models import Feed, FeedIn, FeedPatch
from services.ingest.tables import feeds, pages
from services.ingest.tables import sightings as sightings_table

_ARTICLES = select(func.count()).where(sightings_table.c.feed == feeds.c.id).scalar_subquery()
_NEWEST = select(func.max(sightings_table.c.published_at)).where(sightings_table.c.feed == feeds.c.id).scalar_subquery()
_FEEDS = select(feeds, _ARTICLES.label("articles"), _NEWEST.label("newest_article_at"))


def subscribe(connection: Connection, feed: FeedIn) -> tuple[str, bool]:
    """The feed's id, and whether it is new."""
    feed_id = short_id(key("feed", feed.url))
    if known := connection.scalar(select(feeds.c.id).where((feeds.c.id == feed_id) | (feeds.c.url == feed.url))):
        return known, False
    columns = feed.model_dump() | {"id": feed_id, "added_url": feed.url, "next_attempt_at": clock.now()}
    connection.execute(insert(feeds), columns)
    return feed_id, True


def row_of(connection: Connection, feed: str) -> Any:
    if row := connection.execute(select(feeds).where(feeds.c.id == feed)).first():
        return row
    raise NotFoundError(f'There is no feed "{feed}"; `broadsheet feeds list` shows their ids.')


def refuse_twin(connection: Connection, feed: str, url: str) -> None:
    twins = select(feeds.c.id).where(feeds.c.url == url, feeds.c.id != feed, feeds.c.last_success_at.is_not(None))
    if twin := connection.scalar(twins):
        raise IntakeError(f"This address leads to feed {twin}, which you already have. Remove one of the two.")


def all_rows(connection: Connection) -> Sequence[Any]:
    rows = connection.execute(_FEEDS).all()
    return sorted(rows, key=lambda row: ((row.folder or "").casefold(), (row.title or row.url).casefold()))


def feed_of(connection: Connection, feed: str) -> Feed:
    return described(connection.execute(_FEEDS.where(feeds.c.id == row_of(connection, feed).id)).one())


def described(row: Any) -> Feed:
    status = "gone" if row.next_attempt_at is None else "failing" if row.failures else "ok"
    urls = {
        name: re.sub(r"^(https?://[^/:@]*):[^/@]*@", r"\1:***@", getattr(row, name)) for name in ("url", "added_url")
    }
    return Feed.model_validate(row._asdict() | urls | {"status": status if row.last_attempt_at else "new"})


def change(connection: Connection, feed: str, patch: FeedPatch) -> None:
    old, given = row_of(connection, feed), patch.model_dump(exclude_unset=True)
    if given:
        connection.execute(update(feeds).where(feeds.c.id == feed).values(given))
    if given.get("section", old.section) != old.section:
        for rows in sightings.carried_by(connection, feed):
            ours = [row for row in rows if row["from_feed"] and row["section"] in (None, old.section)]
            article_store.save(connection, [row | {"section": patch.section or None} for row in ours])
    if given.get("full_text") is False:
        connection.execute(delete(pages).where(pages.c.feed == feed))
    elif given.get("full_text") and not old.full_text:
        for rows in sightings.carried_by(connection, feed):
            teasers.queue(connection, feed, (row for row in rows if row["published_at"] > clock.now() - 30 * clock.DAY))


def unsubscribe(connection: Connection, feed: str) -> None:
    sightings.forget(connection, row_of(connection, feed).id)
    connection.execute(delete(feeds).where(feeds.c.id == feed))


def ask_for_poll(connection: Connection, feed: str | None) -> None:
    """Of one feed, or of all that are not gone."""
    which = feeds.c.id == row_of(connection, feed).id if feed else feeds.c.next_attempt_at.is_not(None)
    connection.execute(update(feeds).where(which).values(polls_asked=feeds.c.polls_asked + 1))


def polls_awaited(connection: Connection, feed: str | None) -> int:
    waiting = select(func.count()).where(feeds.c.polls_asked > feeds.c.polls_answered)
    return connection.scalar(waiting.where(feeds.c.id == feed) if feed else waiting) or 0


def due(connection: Connection) -> list[str]:
    """Those that an operator asked for, then the longest overdue."""
    asked = feeds.c.polls_asked > feeds.c.polls_answered
    query = select(feeds.c.id).where(asked | (feeds.c.next_attempt_at <= clock.now()))
    return list(connection.scalars(query.order_by(asked.desc(), feeds.c.next_attempt_at)))
