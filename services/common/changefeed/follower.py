"""The follower's side of a topic: a durable copy in SQL, or a mirror in memory."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any, Generic

from more_itertools import chunked
from sqlalchemy import Connection, Table, delete, select

from services.common.changefeed.change_log import FOLLOWER_TIMEOUT
from services.common.context import ServiceContext
from services.common.contracts.topics import C, Topic
from services.common.db.database import upsert
from services.common.errors import UnavailableError
from services.common.http.client import ServiceClient
from services.common.jobs.runner import Job, RetryState
from services.common.tables import positions

_PAGE_SIZE = 500
# A page is applied in chunks, since a whole page of an import would block the event loop for over 100 ms.
_MIN_CHUNK_SIZE = 25
# Requests run between chunks, so too many chunks would delay the withdrawals that are on later pages.
_MAX_CHUNKS = 5
_SECONDS_BETWEEN_CHUNKS = 0.005


def applied_position(connection: Connection, topic: Topic[Any]) -> int:
    """How far this service has applied a topic."""
    return connection.scalar(select(positions.c.position).where(positions.c.topic == topic.name)) or 0


def follower_job(
    context: ServiceContext,
    topic: Topic[C],
    apply: Callable[[Connection, Any], None],
    *,
    prepare: Callable[[list[C]], Any] = lambda changes: changes,
    batch: int = _PAGE_SIZE,
) -> Job:
    """A job that applies each change exactly once, in the transaction that moves our position.

    Slow work and network calls go in `prepare`, which runs before that transaction and hands `apply` its result.
    """

    def step() -> bool:
        with context.database.read() as connection:
            after = applied_position(connection, topic)
        query = {"follower": context.service, "after": after, "limit": batch, "patient": "true"}
        page = topic.page.model_validate_json(
            context.service_client.call_blocking(topic.owner, "GET", topic.path, params=query)
        )
        if page.position > after:
            prepared = prepare(page.changes)
            with context.database.write() as connection:
                # A replica that took over the lease may have got here first.
                if applied_position(connection, topic) == after:
                    apply(connection, prepared)
                    upsert(connection, positions, [{"topic": topic.name, "position": page.position}])
        return True

    return Job(f"follow {topic.name}", step)


def fetch_rows(service_client: ServiceClient, topic: Topic[C], ids: Collection[str]) -> dict[str, C]:
    """Some rows of a topic as they are now, for a caller that keeps no copy."""
    found: dict[str, C] = {}
    for chunk in chunked(ids, _PAGE_SIZE):
        reply = service_client.call_blocking(topic.owner, "POST", f"{topic.path}/lookup", json=chunk)
        found |= {change.id: change for change in topic.page.model_validate_json(reply).changes}
    return found


class Mirror(Generic[C]):
    """Feeds a topic to one replica's memory. `apply` runs on the event loop, so requests never see half a change."""

    def __init__(
        self,
        context: ServiceContext,
        topic: Topic[C],
        apply: Callable[[list[C]], None],
        *,
        after: "Mirror[Any] | None" = None,
    ) -> None:
        self.topic = topic
        self.loaded = asyncio.Event()
        self._context = context
        self._apply = apply
        self._after = after
        self._position = 0
        self._current_until = 0.0

    async def run(self) -> None:
        retry = RetryState(self._context, f"mirror {self.topic.name}")
        if self._after:
            await self._after.loaded.wait()
        while True:
            try:
                caught_up = await self._pull()
            except Exception as error:
                self._current_until = 0.0
                await asyncio.sleep(retry.record_failure(error))
            else:
                self._current_until = time.monotonic() + FOLLOWER_TIMEOUT
                retry.clear()
                # Pausing gathers a busy topic's changes into batches.
                await asyncio.sleep(0.05 if caught_up else 0)

    @property
    def current(self) -> bool:
        """Whether it has loaded, and its owner is still answering."""
        return self.loaded.is_set() and time.monotonic() < self._current_until

    async def check(self) -> None:
        if not self.loaded.is_set():
            raise UnavailableError(f"{self._context.service} is still loading {self.topic.name}.")

    async def _pull(self) -> bool:
        query = {
            "follower": f"{self._context.service}@{self._context.replica}",
            "after": self._position,
            "limit": _PAGE_SIZE,
            "patient": str(self.loaded.is_set()),
        }
        reply = await self._context.service_client.call(self.topic.owner, "GET", self.topic.path, params=query)
        page = self.topic.page.model_validate_json(reply)
        # A row appears only once in a page, so the order is free. Withdrawals go first, as the most urgent.
        page.changes.sort(key=lambda change: not change.deleted)
        step = max(_MIN_CHUNK_SIZE, len(page.changes) // _MAX_CHUNKS) if self.loaded.is_set() else _PAGE_SIZE
        for number, chunk in enumerate(chunked(page.changes, step)):
            if number:
                await asyncio.sleep(_SECONDS_BETWEEN_CHUNKS)
            self._apply(chunk)
        self._position = page.position
        if page.caught_up:
            self.loaded.set()
        return page.caught_up


def copy_rows(
    connection: Connection, table: Table, changes: Sequence[C], *, derive: Callable[[C], dict[str, Any]] = lambda _: {}
) -> None:
    """Apply changes to a table whose columns are named after their fields, or are derived from them."""
    connection.execute(delete(table).where(table.c.id.in_([change.id for change in changes if change.deleted])))
    columns = set(table.c.keys())
    upsert(connection, table, [each.model_dump(include=columns) | derive(each) for each in changes if not each.deleted])
