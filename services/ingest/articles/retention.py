"""Purges old feed articles to bound disk use. Those that the API posted, or that a reader saved, are never purged."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection, Select, delete, func, literal, select, tuple_

from services.common import clock
from services.common.changefeed.change_log import TOMBSTONE_RETENTION
from services.common.db.database import Database, insert_into
from services.ingest.articles import store
from services.ingest.tables import article_keys, articles, owners, purged_keys

_BATCH = 500


def purge(database: Database, *, days: float, saved_among: Callable[[list[str]], Collection[str]]) -> None:
    """`saved_among` raises when it cannot tell, and then nothing more is purged."""
    now = clock.now()
    order = (articles.c.arrived_at, articles.c.id)
    old = select(*order).where(articles.c.from_feed, articles.c.arrived_at < now - days * clock.DAY)
    old = old.order_by(*order).limit(_BATCH)
    expired = old.where(~articles.c.deleted, func.coalesce(articles.c.live_until, 0) < now)
    last = (0.0, "")
    while batch := _read(database, expired.where(tuple_(*order) > last)):
        last, ids = batch[-1], [article for _, article in batch]
        saved = saved_among(ids)
        with database.write() as connection:
            rows = store.rows_of(connection, set(ids) - set(saved)).values()
            tombstones = [store.tombstone(row) for row in rows if row["from_feed"] and not row["deleted"]]
            store.save(connection, tombstones)
            _leave_only_keys(connection, [row["id"] for row in tombstones], withdrawn=False)
    old_tombstones = old.where(articles.c.deleted_at < now - TOMBSTONE_RETENTION, articles.c.replaced_by.is_(None))
    while batch := _read(database, old_tombstones):
        ids = [article for _, article in batch]
        with database.write() as connection:
            # A purged article has no keys left by now, so any that are found belong to a withdrawn one.
            _leave_only_keys(connection, ids, withdrawn=True)
            connection.execute(delete(articles).where(articles.c.id.in_(ids), articles.c.deleted))


def _read(database: Database, query: Select[float, str]) -> list[tuple[float, str]]:
    with database.read() as connection:
        return [(arrived_at, article) for arrived_at, article in connection.execute(query)]


def _leave_only_keys(connection: Connection, ids: list[str], *, withdrawn: bool) -> None:
    keys = select(article_keys.c.key, literal(withdrawn)).where(article_keys.c.article.in_(ids))
    insert = insert_into(connection, purged_keys).from_select(["key", "withdrawn"], keys)
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_={"withdrawn": withdrawn}))
    for table in (article_keys, owners):
        connection.execute(delete(table).where(table.c.article.in_(ids)))
    store.drop_from_feeds(connection, ids)
