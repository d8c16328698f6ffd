"""Tells the operator when every service is ready, or why one is not."""

import asyncio
import logging
import time
from collections.abc import Callable

import orjson
from sqlalchemy.exc import SQLAlchemyError

from services.common.contracts.readers import FIRST_ADMIN_PATH
from services.common.errors import RestoredError, UnavailableError
from services.common.http.client import ServiceClient
from services.common.settings import Settings
from services.server.embedded_solr.process import EmbeddedSolr
from services.server.gateway import Gateway

log = logging.getLogger(__name__)

_EXPLAIN_DELAY_SECONDS = 30
_HOW_TO_INVITE = "`broadsheet accounts invite --role admin` prints a link to make one"


async def announce(
    gateway: Gateway,
    settings: Settings,
    address: str,
    solr: EmbeddedSolr | None,
    *,
    on_ready: Callable[[Settings], None] | None = None,
) -> None:
    explain_at = time.monotonic() + _EXPLAIN_DELAY_SECONDS
    while reason := await _why_not_ready(gateway):
        if solr:
            solr.check_started()
        if time.monotonic() > explain_at:
            explain_at += _EXPLAIN_DELAY_SECONDS
            log.warning("Still starting: %s", reason)
        await asyncio.sleep(0.2)
    if on_ready:
        await asyncio.to_thread(on_ready, settings)
    if settings.url_of("profile") == address:
        try:
            await asyncio.to_thread(_offer_first_account, settings, address)
        except UnavailableError as error:
            # A database that is busy or full is no reason to stop serving.
            log.warning("Cannot tell whether the site needs its first account (%s); %s.", error, _HOW_TO_INVITE)
    if settings.log_format == "json":
        log.info("Ready.")
    else:
        print(f"Broadsheet is serving at {address} (API pages: {address}/docs; data: {settings.data})", flush=True)


def _offer_first_account(settings: Settings, address: str) -> None:
    call = ServiceClient(settings).call_blocking
    if settings.log_format == "json":
        # The link is a secret, and JSON logs are shipped elsewhere.
        if not orjson.loads(call("profile", "GET", "/v1/accounts"))["items"]:
            log.info("The site has no account yet: %s.", _HOW_TO_INVITE)
    elif code := orjson.loads(call("profile", "POST", FIRST_ADMIN_PATH)):
        link = f"{settings.public_url or address}/join?invitation={code}"
        print(f"Make the admin's account (the link works once): {link}", flush=True)


async def _why_not_ready(gateway: Gateway) -> Exception | None:
    try:
        await gateway.system_routes.ready()
    except RestoredError:
        raise
    except (UnavailableError, SQLAlchemyError) as error:
        return error
    return None
