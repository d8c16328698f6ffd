"""One service's SQL: a SQLite file of its own, or a PostgreSQL schema of its own."""

import asyncio
import sqlite3
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import orjson
from sqlalchemy import URL, Connection, Engine, Insert, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from services.common.db import scrub
from services.common.errors import InvalidError, RestoredError, UnavailableError
from services.common.settings import Settings

T = TypeVar("T")

INSERTS: dict[str, Callable[[Table], sqlite.Insert | postgresql.Insert]] = {
    "sqlite": sqlite.insert,
    "postgresql": postgresql.insert,
}
_ENGINE_OPTIONS: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    # Errors are logged, and their parameters would be readers' data and sources' tokens.
    "hide_parameters": True,
    # The connection that was used last has the warmest cache.
    "pool_use_lifo": True,
}
_TRANSACTION_POOL = {"pool_size": 6, "max_overflow": 2, "pool_pre_ping": True}
_AUTOCOMMIT_POOL = {
    "pool_size": 4,
    "max_overflow": 0,
    "isolation_level": "AUTOCOMMIT",
    "skip_autocommit_rollback": True,
}
_READ_GENERATION = "SELECT value FROM counters WHERE name = 'origin'"
# Well within the time that one service waits for another.
_SCRUB_WAIT_SECONDS = 10
# Notices within about 20 s that the server's machine is gone, rather than after the system's 15 minutes.
_TCP = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 3, "tcp_user_timeout": 20_000}


class Database:
    def __init__(self, service: str, settings: Settings) -> None:
        self.service = service
        self.embedded = settings.database_url is None
        self.file = settings.data / f"{service}.sqlite"
        self.engine = _sqlite(self.file) if self.embedded else _postgresql(service, settings, **_TRANSACTION_POOL)
        # Half the cost of a small read on PostgreSQL is the ping, BEGIN and ROLLBACK around it.
        self._autocommit_engine = None if self.embedded else _postgresql(service, settings, **_AUTOCOMMIT_POOL)
        self.poll_interval = 0.03 if self.embedded else 0.1
        """The seconds between checks for what another process wrote."""
        # Threads queue here, which is fairer and quicker than SQLite's sleeping and retrying.
        self._write_lock = threading.Lock()
        # A replica that freezes in mid-write must not keep the others out for ever.
        limit = "set_config('idle_in_transaction_session_timeout', '60s', true)"
        lock = f"SELECT {limit}, pg_advisory_xact_lock({zlib.crc32(service.encode())})"
        self._begin = "BEGIN IMMEDIATE" if self.embedded else lock
        self._generation: int | None = None
        self._thread_local = threading.local()
        self._scrub_lock = threading.Lock()
        self._scrubbed_at = 0.0

    def close(self) -> None:
        for engine in filter(None, (self.engine, self._autocommit_engine)):
            engine.dispose()

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. A service's writers take turns on both databases, so reading and then writing never races."""
        with self._write_lock, self.engine.begin() as connection:
            connection.exec_driver_sql(self._begin)
            self.check_not_restored(connection)
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see the data as it is now, while writers carry on."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.embedded else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            connection.exec_driver_sql(_READ_GENERATION).all()
            yield connection

    def remember_generation(self) -> None:
        """From now on, refuse to write if a backup is restored, since what we hold in memory would be stale.

        The generation is a random number, in the counter `origin`, that each restore replaces.
        """
        with self.read() as connection:
            self._generation = connection.exec_driver_sql(_READ_GENERATION).scalar()

    def check_not_restored(self, connection: Connection) -> None:
        if self._generation is not None and connection.exec_driver_sql(_READ_GENERATION).scalar() != self._generation:
            raise RestoredError(f"The {self.service} service is restarting on a restored backup; try again shortly.")

    def data_version(self) -> object:
        """A value that changes whenever anything may have been written.

        It is far cheaper than any query, and can be compared only with one from the same thread.
        """
        if not self.embedded:
            return time.monotonic()
        driver: Any = self._thread_connection().connection.driver_connection
        return driver.execute("PRAGMA data_version").fetchall()

    async def read_async(self, query: Callable[[Connection], T]) -> T:
        """A read of a few rows from the event loop. SQLite never waits to read, so it needs no thread."""
        if (engine := self._autocommit_engine) is None:
            return query(self._thread_connection())

        def run() -> T:
            with engine.connect() as connection:
                return query(connection)

        try:
            return await asyncio.to_thread(run)
        except DBAPIError as error:
            if not error.connection_invalidated:
                raise
        # PostgreSQL restarted since that connection was last used.
        return await asyncio.to_thread(run)

    async def write_async(self, change: Callable[[Connection], T]) -> T:
        """A write from the event loop."""

        def run() -> T:
            with self.write() as connection:
                return change(connection)

        return await asyncio.to_thread(run)

    def overwrite_deleted(self) -> None:
        """Overwrite what SQLite's files still hold of deleted rows. If that takes long, it ends in the background."""
        if self.embedded:
            scrubbing = threading.Thread(target=self._scrub, args=[asked_at := time.monotonic()], daemon=True)
            scrubbing.start()
            scrubbing.join(_SCRUB_WAIT_SECONDS)
            if not scrubbing.is_alive() and self._scrubbed_at < asked_at:
                raise UnavailableError(f"{self.file.name} could not be overwritten; the server's log has the details.")

    def _scrub(self, asked_at: float) -> None:
        with self._scrub_lock:
            # The erasures that arrive during one pass over the file share the next.
            if self._scrubbed_at < asked_at:
                began = time.monotonic()
                subprocess.run([sys.executable, "-I", "-S", scrub.__file__, self.file.absolute()], check=True)
                self._scrubbed_at = began

    def _thread_connection(self) -> Connection:
        """This thread's own connection for reads. Taking one from the pool costs as much as a small query."""
        if not hasattr(self._thread_local, "connection"):
            self._thread_local.connection = self.read()
        connection: Connection = self._thread_local.connection
        return connection


def insert_into(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_…`."""
    return INSERTS[connection.dialect.name](table)


def upsert(
    connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, overwrite: Sequence[str] = ()
) -> None:
    """Insert rows. Where the primary key is there already, overwrite some columns: by default, all that are given."""
    if rows:
        connection.execute(_upsert(connection.dialect.name, table, tuple(overwrite or rows[0])), rows)


# Building one of these takes several times as long as running it.
@cache
def _upsert(dialect: str, table: Table, overwrite: tuple[str, ...]) -> Insert:
    insert = INSERTS[dialect](table)
    given = {name: insert.excluded[name] for name in overwrite if not table.c[name].primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=given)


def _sqlite(file: Path) -> Engine:
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(
        url, connect_args={"timeout": 60, "isolation_level": None}, max_overflow=-1, **_ENGINE_OPTIONS
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # FULL: what was acknowledged survives a power cut too.
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        # A batch of events touches a few thousand pages, and by default each would be written three times over.
        connection.executescript("PRAGMA cache_spill=8000; PRAGMA wal_autocheckpoint=8000")
        # What is erased is overwritten, not left in the file's free pages.
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def _postgresql(service: str, settings: Settings, **pool: Any) -> Engine:
    address = settings.database_url.get_secret_value() if settings.database_url else ""
    if not address.startswith(("postgres://", "postgresql://", "postgresql+psycopg://")):
        raise InvalidError("BROADSHEET_DATABASE_URL must start with postgresql://; leave it unset to use SQLite.")
    try:
        url = make_url(address)
    except ValueError:
        url = None
    # With a second @, part of the password would be taken for the host, and be quoted in errors.
    if url is None or address.count("@") > 1:
        raise InvalidError(
            "BROADSHEET_DATABASE_URL should be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any other @ as %40."
        )
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"options": f"-c search_path={service}", **_TCP},
        **pool,
        **_ENGINE_OPTIONS,
    )
