"""Keeps every source connected, on the one replica that holds the lease."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.exc import SQLAlchemyError

from services.common import clock
from services.common.context import ServiceContext
from services.popularity.sources.errors import SourceError
from services.popularity.sources.models import SourceKind
from services.popularity.sources.sink import PostSink
from services.popularity.tables import sources

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25

# A client reads until something goes wrong. Each is imported when first needed, as most servers use few of them.
SourceClient = Callable[[PostSink], Awaitable[None]]
_CLIENTS: dict[SourceKind, tuple[str, str]] = {
    "x-stream": ("x", "stream"),
    "x-search": ("x", "search"),
    "bluesky": ("bluesky", "subscribe"),
    "mastodon": ("mastodon", "timeline"),
    "mastodon-trends": ("mastodon", "trends"),
}


def run_sources(context: ServiceContext) -> None:
    """Returns when this replica no longer holds the lease."""
    asyncio.run(_supervise(context))


async def _supervise(context: ServiceContext) -> None:
    tasks: dict[tuple[str, int], asyncio.Task[None]] = {}
    try:
        while context.holds_lease.is_set():
            rows = await context.database.read_async(lambda connection: connection.execute(select(sources)).all())
            wanted = {(row.id, row.version): row for row in rows if not row.settings["paused"]}
            # Stopped first, because X allows one connection.
            await _stop([tasks.pop(key) for key in tasks.keys() - wanted.keys()])
            for key in wanted.keys() - tasks.keys():
                tasks[key] = asyncio.create_task(_keep_connected(context, wanted[key]))
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        await _stop(list(tasks.values()))


async def _stop(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _keep_connected(context: ServiceContext, source: Row[Any]) -> None:
    sink = PostSink(context, source)
    module, name = _CLIENTS[sink.settings.kind]
    client: SourceClient = getattr(import_module(f"{__package__}.{module}"), name)
    storing, failures = asyncio.create_task(sink.flush_periodically()), 0
    try:
        while True:
            sink.progressed = False
            failure = await _read_until_failure(client, sink)
            failures = 1 if sink.progressed else failures + 1
            wait, cause = failure.wait(failures), sink.record_error(str(failure))
            log.warning("The source %s will try again in %.0f s. %s", sink.name, wait, cause)
            sink.stopped(failure.status, retry_at=clock.now() + wait)
            await asyncio.sleep(wait)
    finally:
        storing.cancel()
        with suppress(SQLAlchemyError):
            await sink.flush()


async def _read_until_failure(client: SourceClient, sink: PostSink) -> SourceError:
    try:
        # Nothing more is read while what is buffered cannot be stored.
        await sink.flush()
        await client(sink)
    except SourceError as failure:
        return failure
    except SQLAlchemyError:
        return SourceError("The database is unreachable, busy or full.")
    except Exception as error:  # three libraries' network errors, and replies of any shape
        cause = f"{str(error) or 'no answer'} ({type(error).__name__})"
        return SourceError(f"Could not read from {sink.settings.url}: {cause}.")
    return SourceError(f"{sink.settings.url} closed the connection.")
