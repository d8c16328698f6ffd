"""Replaces every table of every service. Nothing is committed until the whole file has been read."""

import secrets
from collections import Counter
from contextlib import ExitStack
from typing import IO

from sqlalchemy import Connection, Table, delete, func, select, update

from services.common import tables
from services.common.db.database import Database
from services.common.errors import ConflictError
from services.common.migrations import revisions, upgrade
from services.common.settings import Settings
from services.server.backup import archive
from services.server.backup.revocations import KnownRevocations

# The tables that a server fills before anyone has used it. A row in any other table is a user's data.
_FILLED_AT_START = {*tables.metadata.tables, "models", "invitations"}


def restore(settings: Settings, source: IO[bytes], *, replace: bool, place: str) -> Counter[str]:
    """Returns how many rows each table got. `place` names the databases in error messages."""
    saved, batches = archive.read(source)
    settings.data.mkdir(parents=True, exist_ok=True)
    counts = Counter[str]()
    with ExitStack() as writing:
        connections = {service: writing.enter_context(Database(service, settings).write()) for service in saved}
        for service, connection in connections.items():
            if connection.dialect.name == "postgresql":
                # Each service's transaction is idle while the others are loaded.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not replace:
                _require_unused(service, connection, place)
        known = KnownRevocations.read(connections["profile"])
        emptied = {service: _emptied(service, connections[service], saved[service]) for service in saved}
        for batch in batches:
            _insert(connections[batch.service], emptied[batch.service][batch.table], batch)
            counts[f"{batch.service}.{batch.table}"] += len(batch.values)
        for service, connection in connections.items():
            _advance_sequences(connection, emptied[service])
            upgrade(service, connection)
            _reset_runtime_state(connection)
        erased = known.apply(connections["profile"], connections["hybrid"])
    for service in ("profile", "hybrid") if erased else ():
        Database(service, settings).overwrite_deleted()
    return counts


def _require_unused(service: str, connection: Connection, place: str) -> None:
    for table in archive.tables_of(connection):
        if table.name not in _FILLED_AT_START and connection.execute(select(table).limit(1)).first():
            raise ConflictError(
                f"There is data in {place} already ({service} has {table.name}): restore somewhere empty, "
                "or add --replace to discard it."
            )


def _emptied(service: str, connection: Connection, wanted: list[str]) -> dict[str, Table]:
    """The service's tables as they were when the backup was made, with nothing in them."""
    if revisions(connection) != wanted:
        for table in reversed(archive.tables_of(connection)):
            table.drop(connection)
        connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")
        upgrade(service, connection, wanted)
    found = archive.tables_of(connection)
    for table in reversed(found):
        connection.execute(delete(table))
    return {table.name: table for table in found}


def _insert(connection: Connection, table: Table, batch: archive.Rows) -> None:
    quote, rows = connection.dialect.identifier_preparer.quote, archive.decoded(batch, table)
    target = f"{quote(table.name)} ({', '.join(map(quote, batch.columns))})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(batch.columns))})", rows)
        return
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _advance_sequences(connection: Connection, loaded: dict[str, Table]) -> None:
    for table in loaded.values() if connection.dialect.name == "postgresql" else ():
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.greatest(func.max(column), 1))))


def _reset_runtime_state(connection: Connection) -> None:
    for table in (tables.followers, tables.leases, tables.workers):
        connection.execute(delete(table))
    # A new generation makes running servers restart, and Solr's cores refill.
    generation = tables.counters.c.name == "origin"
    connection.execute(update(tables.counters).where(generation).values(value=secrets.randbits(62)))
