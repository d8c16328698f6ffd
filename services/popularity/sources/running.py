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
from services.common.context import Context
from services.popularity.sources.models import Kind
from services.popularity.sources.outlet import Outlet
from services.popularity.sources.setbacks import SetbackError
from services.popularity.tables import sources

log = logging.getLogger(__name__)

_LOOK_EVERY = 0.25

# A client reads until something goes wrong. Each is imported when first needed, as most servers use few of them.
Client = Callable[[Outlet], Awaitable[None]]
_CLIENTS: dict[Kind, tuple[str, str]] = {
    "x-stream": ("x", "stream"),
    "x-search": ("x", "search"),
    "bluesky": ("bluesky", "subscribe"),
    "mastodon": ("mastodon", "timeline"),
    "mastodon-trends": ("mastodon", "trends"),
}


def run_sources(context: Context) -> None:
    """Returns when this replica goes off duty."""
    asyncio.run(_supervise(context))


async def _supervise(context: Context) -> None:
    tasks: dict[tuple[str, int], asyncio.Task[None]] = {}
    try:
        while context.on_duty.is_set():
            rows = await context.database.glance(lambda connection: connection.execute(select(sources)).all())
            wanted = {(row.id, row.version): row for row in rows if not row.settings["paused"]}
            # Stopped first, because X allows one connection.
            await _stop([tasks.pop(key) for key in tasks.keys() - wanted.keys()])
            for key in wanted.keys() - tasks.keys():
                tasks[key] = asyncio.create_task(_keep_connected(context, wanted[key]))
            await asyncio.sleep(_LOOK_EVERY)
    finally:
        await _stop(list(tasks.values()))


async def _stop(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _keep_connected(context: Context, source: Row[Any]) -> None:
    outlet = Outlet(context, source)
    module, name = _CLIENTS[outlet.settings.kind]
    client: Client = getattr(import_module(f"{__package__}.{module}"), name)
    storing, failures = asyncio.create_task(outlet.keep_storing()), 0
    try:
        while True:
            outlet.progressed = False
            setback = await _until_setback(client, outlet)
            failures = 1 if outlet.progressed else failures + 1
            wait, cause = setback.wait(failures), outlet.note(str(setback))
            log.warning("The source %s will try again in %.0f s. %s", outlet.name, wait, cause)
            outlet.stopped(setback.status, retry_at=clock.now() + wait)
            await asyncio.sleep(wait)
    finally:
        storing.cancel()
        with suppress(SQLAlchemyError):
            await outlet.flush()


async def _until_setback(client: Client, outlet: Outlet) -> SetbackError:
    try:
        # Nothing more is read while what is in hand cannot be stored.
        await outlet.flush()
        await client(outlet)
    except SetbackError as setback:
        return setback
    except SQLAlchemyError:
        return SetbackError("The database is unreachable, busy or full.")
    except Exception as error:  # three libraries' network errors, and replies of any shape
        cause = f"{str(error) or 'no answer'} ({type(error).__name__})"
        return SetbackError(f"Could not read from {outlet.settings.url}: {cause}.")
    return SetbackError(f"{outlet.settings.url} closed the connection.")
