"""Stores reported events in group commits, and limits how many a browser may send and how many of them count."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from services.common import clock
from services.common.auth.callers import Caller
from services.common.auth.rate_limits import RateLimiter
from services.common.contracts.fields import MAX_BATCH
from services.common.db.database import Database
from services.common.errors import InvalidError
from services.profile.events import event_store
from services.profile.settings import ProfileSettings

_GUESTS_PER_ADDRESS = 5
# When several callers are reporting, those just answered get this long to join the next commit.
_BATCHING_SECONDS = 0.003
# What one reader, or all the guests of one address together, can add to an article's counts in a day.
DAILY_COUNT_LIMITS = {"read": 3, "shown": 10}


class _PendingBatch(NamedTuple):
    rows: list[dict[str, Any]]
    caller: Caller
    accepted: asyncio.Future[int]


class EventRecorder:
    """Batches of events that arrive during one commit share the next, since a commit costs more than its rows."""

    def __init__(self, database: Database, settings: ProfileSettings) -> None:
        self._database = database
        self._waiting: list[_PendingBatch] = []
        self._arrived = asyncio.Event()
        self._per_minute = settings.reader_events_per_minute
        self._by_reader = RateLimiter(self._per_minute, clock.MINUTE, "events for this reader")
        self._by_address = RateLimiter(self._per_minute * _GUESTS_PER_ADDRESS, clock.MINUTE, "events from this address")
        self._count_limiters = {kind: RateLimiter(count, clock.DAY) for kind, count in DAILY_COUNT_LIMITS.items()}

    async def record(self, rows: list[dict[str, Any]], caller: Caller) -> int:
        """Returns how many were new, once they are committed."""
        if caller.kind != "server":
            if len(rows) > self._per_minute:
                raise InvalidError(f"a token may send {self._per_minute} events a minute at most", field="events")
            self._by_reader.spend(caller.reader, len(rows))
            if caller.address_hash:
                self._by_address.spend(caller.address_hash, len(rows))
        batch = _PendingBatch(rows, caller, asyncio.get_running_loop().create_future())
        self._waiting.append(batch)
        self._arrived.set()
        return await asyncio.shield(batch.accepted)

    async def run(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            while self._waiting:
                await self._commit(group := self._next_group())
                if len(group) + len(self._waiting) > 1:
                    await asyncio.sleep(_BATCHING_SECONDS)

    def _next_group(self) -> list[_PendingBatch]:
        group, size = [], 0
        while self._waiting and (size := size + len(self._waiting[0].rows)) <= MAX_BATCH:
            group.append(self._waiting.pop(0))
        return group

    async def _commit(self, group: Sequence[_PendingBatch]) -> None:
        try:
            new = await self._database.write_async(lambda connection: self._record(connection, group))
        except Exception as error:
            for batch in group:
                batch.accepted.set_exception(error)
            return
        for batch in group:
            accepted = new.intersection((row["reader"], row["id"]) for row in batch.rows)
            new -= accepted
            batch.accepted.set_result(len(accepted))

    def _record(self, connection: Connection, group: Sequence[_PendingBatch]) -> set[tuple[str, str]]:
        browsers = {each.caller.reader: each.caller.address_hash for each in group if each.caller.kind != "server"}

        def counts(reader: str, article: str, kind: str) -> bool:
            return reader not in browsers or not self._count_limiters[kind].try_spend(
                (browsers[reader] or reader, article)
            )

        return event_store.record(connection, [row for batch in group for row in batch.rows], counts=counts)
