"""Where a running source puts its posts. They are stored with its cursor in one transaction, so it resumes exactly."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, update
from sqlalchemy.exc import SQLAlchemyError

from services.common import clock
from services.common.context import ServiceContext
from services.popularity.formats.shared import MALFORMED, describe_error
from services.popularity.models import Delivery
from services.popularity.posts import post_store
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.sources import store
from services.popularity.sources.models import SourceSettings, SourceStatus
from services.popularity.tables import sources

# A source that has this many buffered stops reading until they are stored.
_MAX_BUFFERED = 1000
_FLUSH_SECONDS = 0.25
_RATE_UPDATE_SECONDS = 5.0


class PostSink:
    def __init__(self, context: ServiceContext, source: Row[Any]) -> None:
        self.name: str = source.id
        self.settings = SourceSettings.model_validate(source.settings)
        self.token: str | None = source.token
        self.cursor: dict[str, Any] = source.cursor
        self.progressed = False
        self._context = context
        self._version = source.version
        self._buffer = Delivery()
        self._source_updates: dict[str, Any] = {}
        self._unrecorded_cost = 0
        self._status: SourceStatus = "starting"
        self._rate, self._rate_at = 0.0, time.monotonic()
        self._storing = asyncio.Lock()

    async def put(self, delivery: Delivery, *, cursor: dict[str, Any] | None = None, cost: int = 0) -> None:
        self.running()
        self.progressed = True
        self._buffer.extend(delivery)
        self._unrecorded_cost += cost
        if cursor is not None:
            self.cursor = self._source_updates["cursor"] = cursor
        if len(self._buffer) >= _MAX_BUFFERED:
            await self.flush()

    def read(self, parse: Callable[[], Delivery]) -> Delivery:
        """Anyone can publish a malformed post, and it must not stop the others."""
        try:
            return parse()
        except MALFORMED as error:
            self.record_error(f"Skipped a post that could not be read: {describe_error(error)}.")
            return Delivery()

    def running(self) -> None:
        if self._status != "running":
            self.stopped("running", retry_at=None)

    def stopped(self, status: SourceStatus, *, retry_at: float | None) -> None:
        self._status = status
        self._source_updates |= {"status": status, "retry_at": retry_at}

    def record_error(self, error: str) -> str:
        """Keeps an error for the operator, and returns it. Platforms sometimes quote the token back."""
        safe = "".join(filter(str.isprintable, error.replace(self.token, "[token]") if self.token else error))[:400]
        self._source_updates |= {"last_error": safe, "last_error_at": clock.now()}
        return safe

    async def budget_left(self) -> int:
        await self.flush()
        spent = await self._context.database.read_async(lambda connection: store.spent_today(connection, self.name))
        return (self.settings.daily_budget or 0) - spent

    async def flush_periodically(self) -> None:
        while True:
            await asyncio.sleep(_FLUSH_SECONDS)
            # What could not be stored stays buffered. The source gets the error once the buffer is full.
            with suppress(SQLAlchemyError):
                await self.flush()

    async def flush(self) -> None:
        # A write that has begun in its thread cannot be cancelled, so it is allowed to finish.
        await asyncio.shield(self._flush())

    async def _flush(self) -> None:
        async with self._storing:
            idle = time.monotonic() - self._rate_at
            if not (
                self._buffer
                or self._source_updates
                or self._unrecorded_cost
                or (self._rate and idle > _RATE_UPDATE_SECONDS)
            ):
                return
            buffer, updates, cost = self._buffer, self._source_updates, self._unrecorded_cost
            self._buffer, self._source_updates, self._unrecorded_cost = Delivery(), {}, 0
            try:
                await asyncio.to_thread(self._store, buffer, updates, cost)
            except SQLAlchemyError:
                buffer.extend(self._buffer)
                self._buffer, self._source_updates, self._unrecorded_cost = (
                    buffer,
                    updates | self._source_updates,
                    cost + self._unrecorded_cost,
                )
                raise

    def _store(self, buffer: Delivery, updates: dict[str, Any], cost: int) -> None:
        with self._context.database.write() as connection:
            in_order = self.settings.kind in ("bluesky", "mastodon")
            new = post_store.receive(
                connection, MentionRecorder(self._context.settings), buffer, in_order=in_order
            ).accepted
            if cost:
                store.spend(connection, self.name, cost)
            now = time.monotonic()
            rate = new + self._rate * math.exp((self._rate_at - now) / clock.MINUTE)
            self._rate, self._rate_at = rate if rate > 0.05 else 0.0, now
            counts = {"received": sources.c.received + new, "per_minute": round(self._rate, 1)}
            values = updates | counts | ({"last_post_at": clock.now()} if new else {})
            ours = (sources.c.id == self.name) & (sources.c.version == self._version)
            connection.execute(update(sources).where(ours).values(values))
