"""One service's SQL: a SQLite file of its own, or a PostgreSQL schema of its own."""

import asyncio
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import orjson
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite

from services.common.errors import InvalidError
from services.common.settings import Settings

T = TypeVar("T")

_ENGINE_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    # Errors are logged, and their parameters would be readers' data and sources' tokens.
    "hide_parameters": True,
}


class Database:
    def __init__(self, service: str, settings: Settings) -> None:
        self.service = service
        self.embedded = settings.database_url is None
        self.engine = _sqlite(service, settings) if self.embedded else _postgresql(service, settings)
        # Threads queue here, which is fairer and quicker than SQLite's sleeping and retrying.
        self._writing = threading.Lock()
        lock = f"SELECT pg_advisory_xact_lock({zlib.crc32(service.encode())})"
        self._begin = "BEGIN IMMEDIATE" if self.embedded else lock

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. A service's writers take turns on both databases, so reading and then writing never races."""
        with self._writing, self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin)
            yield connection

    async def glance(self, look_up: Callable[[Connection], T]) -> T:
        """A read of a few rows from the event loop. SQLite never waits to read, so it needs no thread."""

        def run() -> T:
            with self.read() as connection:
                return look_up(connection)

        return run() if self.embedded else await asyncio.to_thread(run)

    async def transact(self, change: Callable[[Connection], T]) -> T:
        """A write from the event loop."""

        def run() -> T:
            with self.write() as connection:
                return change(connection)

        return await asyncio.to_thread(run)

    def scrub(self) -> None:
        """Empty SQLite's log, which still holds what was just erased. A backup in progress is not waited for."""
        if self.embedded:
            with self._writing, closing(sqlite3.connect(str(self.engine.url.database), timeout=1)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def insert_into(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_…`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, or overwrite the given columns of those whose primary key is there."""
    if rows:
        insert = insert_into(connection, table)
        given = {name: insert.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        connection.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=given), rows)


def _sqlite(service: str, settings: Settings) -> Engine:
    url = URL.create("sqlite", database=str(settings.data / f"{service}.sqlite"))
    engine = create_engine(
        url, connect_args={"timeout": 60, "isolation_level": None}, max_overflow=-1, **_ENGINE_OPTIONS
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # FULL: what was acknowledged survives a power cut too.
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        # What is erased is overwritten, not left in the file's free pages.
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def _postgresql(service: str, settings: Settings) -> Engine:
    address = settings.database_url.get_secret_value() if settings.database_url else ""
    if not address.startswith(("postgres://", "postgresql://", "postgresql+psycopg://")):
        raise InvalidError("BROADSHEET_DATABASE_URL must start with postgresql://; leave it unset to use SQLite.")
    return create_engine(
        make_url(address).set(drivername="postgresql+psycopg"),
        connect_args={"options": f"-c search_path={service}", "connect_timeout": 5},
        pool_size=3,
        max_overflow=3,
        pool_pre_ping=True,
        **_ENGINE_OPTIONS,
    )
