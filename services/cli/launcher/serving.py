"""Answers on the port, and says so once every service is ready."""

import asyncio
import gc
import logging
import socket
import sys
import time
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

import orjson
import uvicorn

from services.cli.launcher.cors import with_cors
from services.cli.launcher.solr import EmbeddedSolr
from services.common.errors import RestoredError, UnavailableError
from services.common.settings import Settings, load

if TYPE_CHECKING:
    from services.cli.launcher.gateway import Gateway

log = logging.getLogger(__name__)

_EXPLAIN_DELAY_SECONDS = 30


async def serve(gateway: "Gateway", listener: socket.socket, announcement: Coroutine[Any, Any, None]) -> None:
    from services.cli.launcher.observed import Observed

    config = uvicorn.Config(
        Observed(with_cors(gateway, load(Settings))),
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
    # What has been loaded so far is never garbage, and walking it would pause requests.
    gc.freeze()
    # While a thread parses an import, a request waits this long for the GIL after each of its system calls.
    sys.setswitchinterval(0.0001)

    async def watch() -> None:
        await announcement
        await gateway.watch_for_a_restore()

    serving, watching = asyncio.create_task(server.serve([listener])), asyncio.create_task(watch())
    await asyncio.wait([serving, watching], return_when=asyncio.FIRST_COMPLETED)
    server.should_exit = True
    await serving
    if watching.done():
        watching.result()


async def announce(
    gateway: "Gateway", settings: Settings, address: str, solr: EmbeddedSolr | None, *, demo: bool
) -> None:
    explain_at = time.monotonic() + _EXPLAIN_DELAY_SECONDS
    while reason := await _not_ready(gateway):
        if solr:
            solr.check_started()
        if time.monotonic() > explain_at:
            explain_at += _EXPLAIN_DELAY_SECONDS
            log.warning("Still starting: %s", reason)
        await asyncio.sleep(0.2)
    if demo:
        from services.cli.demo import show

        await asyncio.to_thread(show, settings)
    if settings.url_of("profile") == address:
        await asyncio.to_thread(_offer_first_account, settings, address)
    if settings.log_format == "json":
        log.info("Ready.")
    else:
        print(f"Broadsheet is serving at {address} (API pages: {address}/docs; data: {settings.data})", flush=True)


def _offer_first_account(settings: Settings, address: str) -> None:
    from services.common.peers import Peers
    from services.common.readers import FIRST_ADMIN_PATH

    call = Peers(settings).call_blocking
    if settings.log_format == "json":
        # The link is a secret, and JSON logs are shipped elsewhere.
        if not orjson.loads(call("profile", "GET", "/v1/accounts"))["items"]:
            log.info(
                "The site has no account yet: `broadsheet accounts invite --role admin` prints a link to make one."
            )
    elif code := orjson.loads(call("profile", "POST", FIRST_ADMIN_PATH)):
        link = f"{settings.public_url or address}/join?invitation={code}"
        print(f"Make the admin's account (the link works once): {link}", flush=True)


async def _not_ready(gateway: "Gateway") -> Exception | None:
    from sqlalchemy.exc import SQLAlchemyError

    try:
        await gateway.operations.ready()
    except RestoredError:
        raise
    except (UnavailableError, SQLAlchemyError) as error:
        return error
    return None
