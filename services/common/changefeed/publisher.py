"""Topics over HTTP, and `?wait=true`."""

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

LONG_POLL = 2.0
_PATIENCE = 60.0
_BUSY_PATIENCE = 10.0


class _Publisher:
    def __init__(self, log: ChangeLog[Any]) -> None:
        self._log = log
        self._tick = log.database.poll_interval
        self._head, self._looked_at = 0, 0.0
        self._stamp: object = None
        self._reported: dict[str, tuple[int, float]] = {}
        self._storing: set[asyncio.Task[None]] = set()
        self._in_turn = asyncio.Lock()

    async def changes(self, follower: str, after: int, limit: int, patient: bool) -> Response:
        """Changes after a position. Asking also reports that the follower has applied everything up to it."""
        await self._report(follower, after)
        deadline = time.monotonic() + LONG_POLL
        if patient:
            await asyncio.sleep(batching_delay(await self._recent_head() - after))
        while patient and await self._recent_head() <= after and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(self._tick)
        page = await asyncio.to_thread(lambda: self._log.read(after, limit).model_dump_json())
        return Response(page, media_type="application/json")

    def look_up(self, ids: list[str]) -> Response:
        return Response(self._log.look_up(ids).model_dump_json(), media_type="application/json")

    async def wait_until_applied(self) -> None:
        """Return once every follower has applied what is published now."""
        # Under a steady flow of changes the owner is never idle, so this wait has an end.
        deadline = time.monotonic() + _BUSY_PATIENCE
        while await self._log.database.read_async(self._log.busy) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(self._tick / 2)
        head = await self._log.database.read_async(self._log.head)
        patience = StallTimeout(_PATIENCE)
        while True:
            progress = await self._log.database.read_async(self._log.progress)
            behind = {name: position for name, position in progress.items() if position < head}
            if not behind:
                return
            if patience.has_expired(behind):
                raise UnavailableError(f"{' and '.join(behind)} stopped following {self._log.topic.name}.")
            await asyncio.sleep(self._tick / 2)

    async def reindex(self) -> None:
        """Return once the topic's Solr core has been written again from SQL."""
        database = self._log.database
        wanted = await asyncio.to_thread(request_reindex, database)
        patience = StallTimeout(_PATIENCE)
        while await database.read_async(reindexes_done) < wanted:
            if patience.has_expired((await database.read_async(self._log.progress))[INDEX]):
                raise UnavailableError("Reindexing has stalled, and will resume; `broadsheet status` says why.")
            await asyncio.sleep(self._tick)

    async def _recent_head(self) -> int:
        # Another process may have written, so we have to look; all the waiting followers share one look.
        if time.monotonic() - self._looked_at >= self._tick:
            self._looked_at, database = time.monotonic(), self._log.database
            if (stamp := database.data_version()) != self._stamp:
                self._head, self._stamp = await database.read_async(self._log.head), stamp
        return self._head

    async def _report(self, follower: str, position: int) -> None:
        last, at = self._reported.get(follower, (None, 0.0))
        if position != last or time.monotonic() - at > FOLLOWER_TIMEOUT / 4:
            self._reported[follower] = position, time.monotonic()
            self._storing.add(storing := asyncio.create_task(self._store(follower)))
            storing.add_done_callback(self._storing.discard)
            # The write may queue behind an import, and a withdrawal must not. But a newcomer has to be known of.
            if last is None:
                await storing

    async def _store(self, follower: str) -> None:
        async with self._in_turn:
            # On a full disk, followers must still be able to read.
            with suppress(OperationalError, RestoredError):
                await asyncio.to_thread(self._log.report, follower, self._reported[follower][0])


def topic_routes(log: ChangeLog[Any]) -> APIRouter:
    publisher, router = _Publisher(log), api_router()
    router.get(log.topic.path)(publisher.changes)
    router.post(f"{log.topic.path}/settle")(publisher.wait_until_applied)
    router.post(f"{log.topic.path}/lookup")(publisher.look_up)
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
