"""Runs uvicorn on the port, until it is told to stop or a backup is restored."""

import asyncio
import gc
import socket
from collections.abc import Coroutine
from typing import Any

import uvicorn

from services.common.settings import Settings, load
from services.server.gateway import Gateway
from services.server.middleware import ObservabilityMiddleware, with_cors


async def serve(gateway: Gateway, listener: socket.socket, announcement: Coroutine[Any, Any, None]) -> None:
    config = uvicorn.Config(
        ObservabilityMiddleware(with_cors(gateway, load(Settings))),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        # Longer than any client keeps a connection idle, so that we never close one as it is being reused.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    server = uvicorn.Server(config)

    async def watch() -> None:
        await announcement
        # What was loaded during start-up is long-lived, and the garbage collector would pause requests to scan it.
        gc.freeze()
        await gateway.watch_for_restore()

    serving, watching = asyncio.create_task(server.serve([listener])), asyncio.create_task(watch())
    await asyncio.wait([serving, watching], return_when=asyncio.FIRST_COMPLETED)
    server.should_exit = True
    await serving
    if watching.done():
        watching.result()
