"""Which feed carries which article. A sighting is the record of what one feed last said about one article.

Each feed's newest articles stay live for longer, so that busy feeds do not crowd slow ones out of lists.
"""

from collections.abc import Iterable, Iterator, Sequence

from more_itertools import chunked
from sqlalchemy import Connection, Select, bindparam, delete, select, update

from services.common import clock
from services.common.db.database import upsert
from services.common.db.lookups import select_in
from services.ingest.articles import store
from services.ingest.articles.deduplication import KeyedItem
from services.ingest.articles.store import RowDict
from services.ingest.tables import sightings

NEWEST_KEPT_LIVE = 5
KEPT_LIVE_FOR = 30 * clock.DAY
_ROWS_AT_ONCE = 500

_OF_FEED = sightings.c.feed == bindparam("of_feed")
_SIGHTINGS = select(sightings).where(_OF_FEED)
_CARRIED = select(sightings.c.article).where(_OF_FEED)
_NEWEST = _CARRIED.order_by(sightings.c.published_at.desc(), sightings.c.article.desc()).limit(NEWEST_KEPT_LIVE)
_MARKED = _CARRIED.where(sightings.c.among_newest)
_MARK = update(sightings).where(_OF_FEED, sightings.c.article == bindparam("id"))
_MARKED_ANYWHERE = select(sightings.c.article).where(sightings.c.among_newest)


def last_sightings(connection: Connection, feed: str, ids: Iterable[str]) -> dict[str, RowDict]:
    found = select_in(connection, _SIGHTINGS, sightings.c.article, ids, of_feed=feed)
    return {row.article: row._asdict() for row in found}


def carried_by(connection: Connection, feed: str) -> Iterator[list[RowDict]]:
    for ids in chunked(_ids(connection, _CARRIED, feed), _ROWS_AT_ONCE):
        yield list(store.rows_of(connection, ids).values())


def record_sightings(connection: Connection, feed: str, sighted: Sequence[tuple[KeyedItem, RowDict]]) -> None:
    rows = [
        {"feed": feed, "article": row["id"], "published_at": row["published_at"]}
        | {"guid": one.guid, "fingerprint": one.fingerprint}
        for one, row in sighted
    ]
    upsert(connection, sightings, rows)
    before, after = _ids(connection, _MARKED, feed), _ids(connection, _NEWEST, feed)
    if marks := [{"of_feed": feed, "id": article, "among_newest": article in after} for article in before ^ after]:
        connection.execute(_MARK, marks)
    _keep_newest_live(connection, before | after)


def remove_feed(connection: Connection, feed: str) -> None:
    for rows in carried_by(connection, feed):
        store.save(connection, [row | {"feeds": [one for one in row["feeds"] if one != feed]} for row in rows])
    marked = _ids(connection, _MARKED, feed)
    connection.execute(delete(sightings).where(sightings.c.feed == feed))
    _keep_newest_live(connection, marked)


def _ids(connection: Connection, query: Select[str], feed: str) -> set[str]:
    return set(connection.scalars(query, {"of_feed": feed}))


def _keep_newest_live(connection: Connection, ids: Iterable[str]) -> None:
    """Set `live_until` on those that are among any feed's newest, and clear it on the rest."""
    rows = store.rows_of(connection, ids)
    marked = select_in(connection, _MARKED_ANYWHERE, sightings.c.article, rows)
    until = {article: rows[article]["published_at"] + KEPT_LIVE_FOR for (article,) in marked}
    moved = [row for row in rows.values() if row["live_until"] != until.get(row["id"]) and not row["deleted"]]
    store.save(connection, [row | {"live_until": until.get(row["id"])} for row in moved])
