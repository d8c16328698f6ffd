"""Stores reported events in group commits, and limits how many a browser may send and how many of them count."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, update

from services.common import clock
from services.common.auth.callers import Caller
from services.common.auth.list_ids import ListSigner, short_id
from services.common.auth.rate_limits import RateLimiter
from services.common.contracts.fields import MAX_BATCH
from services.common.db.database import Database
from services.common.errors import InvalidError
from services.profile.events import event_store
from services.profile.events.count_limits import CountLimiter
from services.profile.settings import ProfileSettings
from services.profile.tables import readers

_GUESTS_PER_ADDRESS = 5
# When several callers are reporting, those just answered get this long to join the next commit.
_BATCHING_SECONDS = 0.003
# A day's quota, as minutes at the full rate. It bounds the disk that one address can fill.
_MINUTES_PER_DAY = 20
_MARK_SELF_REPORTED = update(readers).where(readers.c.id == bindparam("reader"), ~readers.c.self_reported)


class _PendingBatch(NamedTuple):
    rows: list[dict[str, Any]]
    caller: Caller
    accepted: asyncio.Future[int]
    is_counted: bool


class EventRecorder:
    """Batches of events that arrive during one commit share the next, since a commit costs more than its rows."""

    def __init__(self, database: Database, settings: ProfileSettings, list_signer: ListSigner) -> None:
        self._list_signer = list_signer
        self._database = database
        self._waiting: list[_PendingBatch] = []
        self._arrived = asyncio.Event()
        self._per_minute = settings.reader_events_per_minute
        self._by_reader = _rate_limiters(self._per_minute, "for this reader")
        self._by_address = _rate_limiters(self._per_minute * _GUESTS_PER_ADDRESS, "from this address")
        self._count_limiter = CountLimiter()

    async def record(self, rows: list[dict[str, Any]], caller: Caller, *, count: bool = True) -> int:
        """Returns how many were new, once they are committed."""
        if caller.kind != "server":
            if len(rows) > self._per_minute:
                raise InvalidError(f"a token may send {self._per_minute} events a minute at most", field="events")
            self._spend(caller, len(rows))
            self._verify(rows)
        for row in rows:
            row["list_id"] = row["list_id"] and short_id(row["list_id"])
        batch = _PendingBatch(rows, caller, asyncio.get_running_loop().create_future(), count)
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

    def _spend(self, caller: Caller, events: int) -> None:
        for limiters, key in (self._by_reader, caller.reader), (self._by_address, caller.network_hash):
            for limiter in limiters if key else ():
                limiter.spend(key, events)

    def _verify(self, rows: list[dict[str, Any]]) -> None:
        """Marks the events that claim a list which we cannot show that we served. Every view claims some list."""
        served_tags = cache(self._list_signer.served_tags)
        for row in rows:
            if row["list_id"] or row["type"] == "shown":
                tags = served_tags(row["list_id"] or "", row["reader"])
                row["verified"] = self._list_signer.is_among(row["article"], tags)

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
        browsers = [each.caller for each in group if each.caller.kind != "server"]
        origins = {each.reader: each.network_hash or each.reader for each in browsers}
        uncounted = {(row["reader"], row["article"]) for each in group if not each.is_counted for row in each.rows}

        def counts(reader: str, article: str, kind: str) -> bool:
            return (reader, article) not in uncounted and self._count_limiter.admits(origins.get(reader), article, kind)

        new = event_store.record(connection, [row for batch in group for row in batch.rows], counts=counts)
        if browsers:
            marks = [
                {"reader": each.reader, "self_reported": True, "network_hash": each.network_hash} for each in browsers
            ]
            connection.execute(_MARK_SELF_REPORTED, marks)
        return new


def _rate_limiters(per_minute: int, whose: str) -> tuple[RateLimiter, RateLimiter]:
    return (
        RateLimiter(per_minute, clock.MINUTE, f"events {whose}"),
        RateLimiter(per_minute * _MINUTES_PER_DAY, clock.DAY, f"events {whose} today"),
    )
