"""Serves a topic's changes to followers over HTTP, and implements `?wait=true`."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from sqlalchemy.exc import OperationalError

from services.common.auth.access import api_router
from services.common.changefeed.change_log import FOLLOWER_TIMEOUT, ChangeLog, batching_delay
from services.common.context import ServiceContext
from services.common.contracts.topics import INDEX, SERVICES, TOPICS, Topic
from services.common.errors import RestoredError, UnavailableError
from services.common.jobs.stall_timeout import StallTimeout
from services.common.solr.indexer import reindexes_done, request_reindex

LONG_POLL_SECONDS = 2.0
_STALL_SECONDS = 60.0
_MAX_BUSY_SECONDS = 10.0


class _Publisher:
    def __init__(self, log: ChangeLog[Any]) -> None:
        self._log = log
        self._poll_interval = log.database.poll_interval
        self._head, self._polled_at = 0, 0.0
        self._data_version: object = None
        self._reported: dict[str, tuple[int, float]] = {}
        self._storing: set[asyncio.Task[None]] = set()
        self._store_lock = asyncio.Lock()

    async def changes(
        self, follower: str, after: int, limit: int, long_poll: Annotated[bool, Query(alias="patient")]
    ) -> Response:
        """Changes after a position. Asking also reports that the follower has applied everything up to it."""
        await self._report(follower, after)
        deadline = time.monotonic() + LONG_POLL_SECONDS
        if long_poll:
            await asyncio.sleep(batching_delay(await self._recent_head() - after))
        while long_poll and await self._recent_head() <= after and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(self._poll_interval)
        page = await asyncio.to_thread(lambda: self._log.read(after, limit).model_dump_json())
        return Response(page, media_type="application/json")

    def fetch_rows(self, ids: list[str]) -> Response:
        return Response(self._log.fetch_rows(ids).model_dump_json(), media_type="application/json")

    async def wait_until_applied(self) -> None:
        """Return once every follower has applied what is published now."""
        # Under a steady flow of changes the owner is never idle, so this wait has a time limit.
        deadline = time.monotonic() + _MAX_BUSY_SECONDS
        while await self._log.database.read_async(self._log.busy) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(self._poll_interval / 2)
        head = await self._log.database.read_async(self._log.head)
        timeout = StallTimeout(_STALL_SECONDS)
        while True:
            progress = await self._log.database.read_async(self._log.progress)
            behind = {name: position for name, position in progress.items() if position < head}
            if not behind:
                return
            if timeout.has_expired(behind):
                raise UnavailableError(f"{' and '.join(behind)} stopped following {self._log.topic.name}.")
            await asyncio.sleep(self._poll_interval / 2)

    async def reindex(self) -> None:
        """Return once the topic's Solr core has been written again from SQL."""
        database = self._log.database
        wanted = await asyncio.to_thread(request_reindex, database)
        timeout = StallTimeout(_STALL_SECONDS)
        while await database.read_async(reindexes_done) < wanted:
            if timeout.has_expired((await database.read_async(self._log.progress))[INDEX]):
                raise UnavailableError("Reindexing has stalled, and will resume; `broadsheet status` says why.")
            await asyncio.sleep(self._poll_interval)

    async def _recent_head(self) -> int:
        # Another process may have written, so we have to poll. The waiting followers share each poll.
        if time.monotonic() - self._polled_at >= self._poll_interval:
            self._polled_at, database = time.monotonic(), self._log.database
            if (version := database.data_version()) != self._data_version:
                self._head, self._data_version = await database.read_async(self._log.head), version
        return self._head

    async def _report(self, follower: str, position: int) -> None:
        last, at = self._reported.get(follower, (None, 0.0))
        if position != last or time.monotonic() - at > FOLLOWER_TIMEOUT / 4:
            self._reported[follower] = position, time.monotonic()
            self._storing.add(storing := asyncio.create_task(self._store(follower)))
            storing.add_done_callback(self._storing.discard)
            # We do not usually wait for this write: it may queue behind an import, which would delay withdrawals. A new
            # follower must be stored first, though, so that `?wait=true` waits for it.
            if last is None:
                await storing

    async def _store(self, follower: str) -> None:
        async with self._store_lock:
            # On a full disk, followers must still be able to read.
            with suppress(OperationalError, RestoredError):
                await asyncio.to_thread(self._log.report, follower, self._reported[follower][0])


def topic_routes(log: ChangeLog[Any]) -> APIRouter:
    publisher, router = _Publisher(log), api_router()
    router.get(log.topic.path)(publisher.changes)
    router.post(f"{log.topic.path}/settle")(publisher.wait_until_applied)
    router.post(f"{log.topic.path}/lookup")(publisher.fetch_rows)
    if INDEX in log.topic.followers:
        router.post(f"{log.topic.path}/reindex")(publisher.reindex)
    return router


async def wait_for_downstream(context: ServiceContext) -> None:
    """Return once what this service has stored shows in every read: follow it through each topic downstream."""
    downstream = SERVICES[SERVICES.index(context.service) :]
    await wait_for_followers(context, [topic for topic in TOPICS if topic.owner in downstream])


async def wait_for_followers(context: ServiceContext, topics: Iterable[Topic[Any]]) -> None:
    try:
        for topic in topics:
            await context.service_client.call(topic.owner, "POST", f"{topic.path}/settle", seconds=None)
    except UnavailableError as error:
        raise UnavailableError(f"The write is stored, and will show everywhere once this passes: {error}") from error


async def _wait(
    request: Request, wait: Annotated[bool, Query(description="Reply once the write shows in every read.")] = False
) -> AsyncIterator[None]:
    yield
    if wait:
        await wait_for_downstream(request.app.state.context)


# `dependencies=[WAITABLE]` gives a write its `?wait=true`.
WAITABLE = Depends(_wait, scope="function")
