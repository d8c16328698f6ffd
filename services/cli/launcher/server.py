"""Starts everything in order, serves, and stops it all again."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import time
from collections.abc import Coroutine, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
import uvloop

from services.cli import accounts, registry
from services.cli.launcher import claims
from services.cli.launcher.children import Child
from services.cli.launcher.cors import with_cors
from services.cli.launcher.logs import configure_logging
from services.cli.launcher.solr import EmbeddedSolr, embedded_solr
from services.common.errors import InvalidError, UnavailableError
from services.common.settings import FromEnvironment, Settings, load
from services.common.topics import SERVICES

if TYPE_CHECKING:
    from fastapi import FastAPI

    from services.cli.launcher.gateway import Gateway

log = logging.getLogger(__name__)

SITE = "web"
_EXPLAIN_DELAY_SECONDS = 30


def run(services: Sequence[str], *, host: str, port: int, data: Path | None, demo: bool) -> None:
    with_site = SITE in services or not services
    services = _chosen(services)
    if not services:
        _run_site_alone(host, port)
        return
    folder = (data or load(Settings).data).expanduser().resolve()
    if demo:
        folder /= "demo"
        # The sample must never land in the operator's own database or Solr.
        _set(DATABASE_URL="", SOLR_URL="")
        if load(Settings).database_url or load(Settings).solr_url:
            raise InvalidError("The demo keeps its own data: unset BROADSHEET_SECRETS to run it.")
    address = _address(host, port)
    _set(DATA=str(folder), **{f"{service.upper()}_URL": address for service in services})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # What we store is readers' data, and nobody else on this machine needs to see it.
    os.umask(0o077)

    with suppress(KeyboardInterrupt), ExitStack() as running:
        running.enter_context(claims.data_folder(folder))
        listener = running.enter_context(claims.port(host, port))
        # Callers of a lone server may as well queue while it starts. A replica's should go to another.
        if len(services) == len(SERVICES):
            claims.listen(listener)
        given = load(Settings).admin_key
        key = given.get_secret_value() if given else claims.stored_admin_key(folder)
        _set(ADMIN_KEY=key, URL=address if demo else load(Settings).url)
        running.enter_context(registry.registered(address, key))
        solr = None if load(Settings).solr_url else running.enter_context(embedded_solr(load(Settings)))
        if solr:
            _set(SOLR_URL=solr.url)
        settings = load(Settings)
        configure_logging(settings, services)
        site = _site(settings, address, has_api=len(services) == len(SERVICES), demo=demo) if with_site else None
        gateway = _gateway(services, settings, site)
        worker = [sys.executable, "-P", "-m", "services.cli.launcher.worker", *services]
        running.enter_context(Child("worker", worker, folder=folder))
        claims.listen(listener)
        uvloop.run(_serve(gateway, listener, _announce(gateway, settings, address, solr, demo=demo)))


def _run_site_alone(host: str, port: int) -> None:
    """It stores nothing and has no background work, so it needs no data folder, database, Solr or worker."""
    from services.cli.launcher.gateway import Gateway

    settings, address = load(Settings), _address(host, port)
    configure_logging(settings, [SITE])
    gateway = Gateway([], _site(settings, address, has_api=False, demo=False))
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    async def announce() -> None:
        log.info("The site is serving at %s, on the API at %s.", address, settings.url)

    with suppress(KeyboardInterrupt), claims.port(host, port) as listener:
        claims.listen(listener)
        uvloop.run(_serve(gateway, listener, announce()))


def _site(settings: Settings, address: str, *, has_api: bool, demo: bool) -> "FastAPI":
    from services.cli.demo import sample_readers
    from services.web.app import create_app
    from services.web.site import SampleReader

    if not has_api and settings.url.rstrip("/") == address:
        raise InvalidError("The site needs the whole API: set BROADSHEET_URL to the address that serves it.")
    samples = [SampleReader(**reader) for reader in sample_readers()] if demo else []
    return create_app(settings, api_url=address if has_api else settings.url, samples=samples)


def _chosen(names: Sequence[str]) -> list[str]:
    for name in names:
        if name not in (*SERVICES, SITE):
            raise InvalidError(f'There is no service "{name}"; choose from {", ".join((*SERVICES, SITE))}.')
    return [service for service in SERVICES if service in names or not names]


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _set(**settings: str) -> None:
    """The environment is how settings reach both this process's services and the worker's."""
    os.environ.update({f"BROADSHEET_{name}": value for name, value in settings.items()})


def _gateway(services: Sequence[str], settings: Settings, site: "FastAPI | None") -> "Gateway":
    # These load while Solr is starting.
    from services.cli.launcher.gateway import Gateway
    from services.common.context import Context
    from services.common.embedding import model_files
    from services.common.migrations import migrate

    # A wrong setting or a failed download should stop the start with a sentence, not fail later in the worker.
    for service in services:
        if find_spec(f"services.{service}.settings"):
            import_module(f"services.{service}.settings")
    for kind in FromEnvironment.__subclasses__():
        load(kind)
    if {"classifier", "popularity"} & set(services):
        model_files(settings.embedding_model)
    contexts = [Context(service, settings) for service in services]
    for context in contexts:
        migrate(context.database)
    return Gateway([import_module(f"services.{context.service}.app").create_app(context) for context in contexts], site)


async def _serve(gateway: "Gateway", listener: socket.socket, announcement: Coroutine[Any, Any, None]) -> None:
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
    serving, announcing = asyncio.create_task(server.serve([listener])), asyncio.create_task(announcement)
    await asyncio.wait([serving, announcing], return_when=asyncio.FIRST_COMPLETED)
    if announcing.done() and (error := announcing.exception()):
        server.should_exit = True
        await serving
        raise error
    await serving


async def _announce(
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
        await asyncio.to_thread(accounts.offer_first_admin, settings, address)
    if settings.log_format == "json":
        log.info("Ready.")
    else:
        print(f"Broadsheet is serving at {address} (API pages: {address}/docs; data: {settings.data})", flush=True)


async def _not_ready(gateway: "Gateway") -> Exception | None:
    try:
        await gateway.ready()
    except UnavailableError as error:
        return error
    return None
