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
from services.popularity.formats.shared import MALFORMED, fault
from services.popularity.models import Delivery
from services.popularity.posts import post_store
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.sources import store
from services.popularity.sources.models import SourceSettings, Status
from services.popularity.tables import sources

# A source that has this many in hand stops reading until they are stored.
_MOST_HELD = 1000
_STORE_EVERY = 0.25
_RATE_EVERY = 5.0


class PostSink:
    def __init__(self, context: ServiceContext, source: Row[Any]) -> None:
        self.name: str = source.id
        self.settings = SourceSettings.model_validate(source.settings)
        self.token: str | None = source.token
        self.cursor: dict[str, Any] = source.cursor
        self.progressed = False
        self._context = context
        self._version = source.version
        self._held = Delivery()
        self._news: dict[str, Any] = {}
        self._unrecorded_cost = 0
        self._status: Status = "starting"
        self._rate, self._rate_at = 0.0, time.monotonic()
        self._storing = asyncio.Lock()

    async def put(self, delivery: Delivery, *, cursor: dict[str, Any] | None = None, cost: int = 0) -> None:
        self.running()
        self.progressed = True
        self._held.extend(delivery)
        self._unrecorded_cost += cost
        if cursor is not None:
            self.cursor = self._news["cursor"] = cursor
        if len(self._held) >= _MOST_HELD:
            await self.flush()

    def read(self, parse: Callable[[], Delivery]) -> Delivery:
        """Anyone can publish a malformed post, and it must not stop the others."""
        try:
            return parse()
        except MALFORMED as error:
            self.note(f"Skipped a post that could not be read: {fault(error)}.")
            return Delivery()

    def running(self) -> None:
        if self._status != "running":
            self.stopped("running", retry_at=None)

    def stopped(self, status: Status, *, retry_at: float | None) -> None:
        self._status = status
        self._news |= {"status": status, "retry_at": retry_at}

    def note(self, error: str) -> str:
        """Keeps an error for the operator, and returns it. Platforms sometimes quote the token back."""
        safe = "".join(filter(str.isprintable, error.replace(self.token, "[token]") if self.token else error))[:400]
        self._news |= {"last_error": safe, "last_error_at": clock.now()}
        return safe

    async def budget_left(self) -> int:
        await self.flush()
        spent = await self._context.database.read_async(lambda connection: store.spent_today(connection, self.name))
        return (self.settings.daily_budget or 0) - spent

    async def keep_storing(self) -> None:
        while True:
            await asyncio.sleep(_STORE_EVERY)
            # What could not be stored is still held, and the source hears of the trouble once it holds too much.
            with suppress(SQLAlchemyError):
                await self.flush()

    async def flush(self) -> None:
        # A write that has begun in its thread cannot be called back, so it is seen through.
        await asyncio.shield(self._flush())

    async def _flush(self) -> None:
        async with self._storing:
            idle = time.monotonic() - self._rate_at
            if not (self._held or self._news or self._unrecorded_cost or (self._rate and idle > _RATE_EVERY)):
                return
            held, news, cost = self._held, self._news, self._unrecorded_cost
            self._held, self._news, self._unrecorded_cost = Delivery(), {}, 0
            try:
                await asyncio.to_thread(self._store, held, news, cost)
            except SQLAlchemyError:
                held.extend(self._held)
                self._held, self._news, self._unrecorded_cost = held, news | self._news, cost + self._unrecorded_cost
                raise

    def _store(self, held: Delivery, news: dict[str, Any], cost: int) -> None:
        with self._context.database.write() as connection:
            in_order = self.settings.kind in ("bluesky", "mastodon")
            new = post_store.receive(
                connection, MentionRecorder(self._context.settings), held, in_order=in_order
            ).accepted
            if cost:
                store.spend(connection, self.name, cost)
            now = time.monotonic()
            rate = new + self._rate * math.exp((self._rate_at - now) / clock.MINUTE)
            self._rate, self._rate_at = rate if rate > 0.05 else 0.0, now
            counts = {"received": sources.c.received + new, "per_minute": round(self._rate, 1)}
            values = news | counts | ({"last_post_at": clock.now()} if new else {})
            ours = (sources.c.id == self.name) & (sources.c.version == self._version)
            connection.execute(update(sources).where(ours).values(values))
