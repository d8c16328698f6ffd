"""Reads every table of every service at one instant."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

from sqlalchemy import JSON, Connection, Text, cast, inspect, select

from services.common.contracts.topics import SERVICES
from services.common.db.database import Database
from services.common.errors import NotFoundError
from services.common.migrations import revisions
from services.common.settings import Settings
from services.server.backup import archive

_ROWS_PER_LINE = 500


def save(settings: Settings, output: IO[bytes]) -> Counter[str]:
    """Returns how many rows each table had."""
    databases, counts = [_existing(service, settings) for service in SERVICES], Counter[str]()
    with ExitStack() as reading:
        # Writers are paused while the snapshots start, so that no follower is saved ahead of the topic it follows.
        with ExitStack() as pause:
            for database in databases:
                pause.enter_context(database.write())
            snapshots = {database.service: reading.enter_context(database.snapshot()) for database in databases}
        batches = (batch for service, snapshot in snapshots.items() for batch in _batches(service, snapshot, counts))
        archive.write(output, {service: revisions(snapshot) for service, snapshot in snapshots.items()}, batches)
    return counts


def _existing(service: str, settings: Settings) -> Database:
    database = Database(service, settings)
    if database.embedded and not database.file.exists():
        raise NotFoundError(f"There is no Broadsheet data in {settings.data}; name its folder with --data.")
    if not inspect(database.engine).has_table("counters"):
        raise NotFoundError(f"The {service} service has never run on that database, so there is nothing to save.")
    return database


def _batches(service: str, snapshot: Connection, counts: Counter[str]) -> Iterator[archive.Rows]:
    for table in archive.tables_of(snapshot):
        # JSON is read as text, so that a JSON null stays different from a SQL NULL.
        columns = [cast(column, Text) if isinstance(column.type, JSON) else column for column in table.c]
        for rows in snapshot.execute(select(*columns).execution_options(yield_per=_ROWS_PER_LINE)).partitions():
            counts[f"{service}.{table.name}"] += len(rows)
            yield archive.Rows(service, table.name, table.c.keys(), list(map(tuple, rows)))
