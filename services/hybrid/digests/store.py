"""What each reader was sent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from services.common import clock
from services.common.database import Database, upsert
from services.common.errors import ConflictError
from services.hybrid.rack import Item
from services.hybrid.tables import digests

Record = dict[str, Any]
"""A `Digest` whose items have only their id, story and measures: the rest is looked up afresh."""

RETRY_DAYS = 3
SENT_DAYS = 60


class Earlier(NamedTuple):
    sent: Mapping[str, list[Item]]
    """By reader, in any edition."""
    records: Mapping[str, Record]
    """By reader, of this edition."""


def load(database: Database, edition: str, readers: Sequence[str]) -> Earlier:
    sent: defaultdict[str, list[Item]] = defaultdict(list)
    with database.read() as connection:
        for row in connection.execute(select(digests.c.reader, digests.c.sent).where(digests.c.reader.in_(readers))):
            sent[row.reader] += row.sent
        return Earlier(sent, _records(connection, edition, readers))


def save(database: Database, edition: str, records: Mapping[str, Record], earlier: Earlier) -> list[str]:
    """Returns the readers for whom another call got here first, and whose records were therefore not stored."""
    changed = [reader for reader, record in records.items() if record != earlier.records.get(reader)]
    if not changed:
        return []
    with database.write() as connection:
        current = _records(connection, edition, changed)
        overtaken = [reader for reader in changed if current.get(reader) != earlier.records.get(reader)]
        rows = [_row(reader, edition, records[reader]) for reader in changed if reader not in overtaken]
        upsert(connection, digests, rows)
    return overtaken


def forget_old(connection: Connection) -> None:
    now, made = clock.now(), digests.c.created_at
    connection.execute(delete(digests).where(made < now - SENT_DAYS * clock.DAY))
    stale = made < now - RETRY_DAYS * clock.DAY, digests.c.record.is_not(None)
    connection.execute(update(digests).where(*stale).values(record=None))


def _records(connection: Connection, edition: str, readers: Sequence[str]) -> dict[str, Record]:
    query = select(digests.c.reader, digests.c.record).filter_by(edition=edition).where(digests.c.reader.in_(readers))
    records = {row.reader: row.record for row in connection.execute(query)}
    if None in records.values():
        raise ConflictError(
            f'The edition "{edition}" went out over {RETRY_DAYS} days ago; give each a name of its own.'
        )
    return records


def _row(reader: str, edition: str, record: Record) -> dict[str, Any]:
    sent = [{"id": item["id"], "story": item["story"]} for item in record["items"]]
    return {"reader": reader, "edition": edition, "created_at": clock.now(), "sent": sent, "record": record}
