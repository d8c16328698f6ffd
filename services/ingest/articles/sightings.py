"""Which feed carries which article. A feed's newest items stay live, so that slow feeds are heard beside busy ones."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection, delete, select, update

from services.common import clock
from services.common.database import upsert
from services.ingest.articles import store
from services.ingest.articles.identity import Identified
from services.ingest.articles.store import Row
from services.ingest.tables import sightings

NEWEST_KEPT_LIVE = 5
KEPT_LIVE_FOR = 30 * clock.DAY


def last_seen(connection: Connection, feed: str, ids: Iterable[str]) -> dict[str, Row]:
    ours = select(sightings).where(sightings.c.feed == feed)
    queries = (ours.where(sightings.c.article.in_(chunk)) for chunk in store.in_chunks(ids))
    return {row.article: row._asdict() for query in queries for row in connection.execute(query)}


def carried_by(connection: Connection, feed: str) -> Iterator[list[Row]]:
    for chunk in store.in_chunks(connection.scalars(select(sightings.c.article).where(sightings.c.feed == feed))):
        yield list(store.rows_of(connection, chunk).values())


def record(connection: Connection, feed: str, sighted: Sequence[tuple[Identified, Row]]) -> None:
    notes = [
        {"feed": feed, "article": row["id"], "published_at": row["published_at"]}
        | {"guid": one.guid, "fingerprint": one.fingerprint}
        for one, row in sighted
    ]
    upsert(connection, sightings, notes)
    before = _marked(connection, feed)
    newest = select(sightings.c.article).where(sightings.c.feed == feed).order_by(sightings.c.published_at.desc())
    after = set(connection.scalars(newest.limit(NEWEST_KEPT_LIVE)))
    moved = update(sightings).where(sightings.c.feed == feed, sightings.c.article.in_(before ^ after))
    connection.execute(moved.values(among_newest=sightings.c.article.in_(after)))
    _keep_newest_live(connection, before | after)


def forget(connection: Connection, feed: str) -> None:
    for rows in carried_by(connection, feed):
        store.save(connection, [row | {"feeds": [one for one in row["feeds"] if one != feed]} for row in rows])
    marked = _marked(connection, feed)
    connection.execute(delete(sightings).where(sightings.c.feed == feed))
    _keep_newest_live(connection, marked)


def _marked(connection: Connection, feed: str) -> set[str]:
    return set(
        connection.scalars(select(sightings.c.article).where(sightings.c.feed == feed, sightings.c.among_newest))
    )


def _keep_newest_live(connection: Connection, ids: Iterable[str]) -> None:
    """Set `live_until` on those that are among any feed's newest, and clear it on the rest."""
    rows = store.rows_of(connection, ids)
    marked = select(sightings.c.article).where(sightings.c.article.in_(rows), sightings.c.among_newest)
    until = {article: rows[article]["published_at"] + KEPT_LIVE_FOR for article in connection.scalars(marked)}
    moved = [row for row in rows.values() if row["live_until"] != until.get(row["id"]) and not row["deleted"]]
    store.save(connection, [row | {"live_until": until.get(row["id"])} for row in moved])
