"""What each reader was sent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from services.common import clock
from services.common.db.database import Database, upsert
from services.common.errors import ConflictError
from services.hybrid.cache.filter_index import ItemData
from services.hybrid.tables import digests

DigestRecord = dict[str, Any]
"""A `Digest` whose items have only their id, story and measures: the rest is looked up afresh."""

RETRY_DAYS = 3
SENT_DAYS = 60


class DigestHistory(NamedTuple):
    sent: Mapping[str, list[ItemData]]
    """By reader, in any edition."""
    records: Mapping[str, DigestRecord]
    """By reader, of this edition."""


def load(database: Database, edition: str, readers: Sequence[str]) -> DigestHistory:
    sent: defaultdict[str, list[ItemData]] = defaultdict(list)
    with database.read() as connection:
        for row in connection.execute(select(digests.c.reader, digests.c.sent).where(digests.c.reader.in_(readers))):
            sent[row.reader] += row.sent
        return DigestHistory(sent, _records(connection, edition, readers))


def save(database: Database, edition: str, records: Mapping[str, DigestRecord], earlier: DigestHistory) -> list[str]:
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


def purge_old(connection: Connection) -> None:
    now, made = clock.now(), digests.c.created_at
    connection.execute(delete(digests).where(made < now - SENT_DAYS * clock.DAY))
    stale = made < now - RETRY_DAYS * clock.DAY, digests.c.record.is_not(None)
    connection.execute(update(digests).where(*stale).values(record=None))


def _records(connection: Connection, edition: str, readers: Sequence[str]) -> dict[str, DigestRecord]:
    query = select(digests.c.reader, digests.c.record).filter_by(edition=edition).where(digests.c.reader.in_(readers))
    records = {row.reader: row.record for row in connection.execute(query)}
    if None in records.values():
        raise ConflictError(
            f'The edition "{edition}" went out over {RETRY_DAYS} days ago; give each a name of its own.'
        )
    return records


def _row(reader: str, edition: str, record: DigestRecord) -> dict[str, Any]:
    sent = [{"id": item["id"], "story": item["story"]} for item in record["items"]]
    return {"reader": reader, "edition": edition, "created_at": clock.now(), "sent": sent, "record": record}
