"""Starts everything in order, serves, and stops it all again."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvloop

from services.common.contracts.topics import SERVICES
from services.common.errors import InvalidError, RestoredError
from services.common.settings import Settings, load
from services.server import locks, registry, tuning
from services.server.embedded_solr.process import embedded_solr
from services.server.keys import load_or_create_key
from services.server.logs import configure_logging
from services.server.supervisor import SupervisedProcess

log = logging.getLogger(__name__)

SITE = "web"
_SOLR_USERS = {"ingest", "classifier", "popularity", "hybrid"}


@dataclass(frozen=True)
class Demo:
    """What `broadsheet serve --demo` adds to a server."""

    readers: Sequence[dict[str, Any]]
    """The sample readers that the site offers to sign in as."""
    on_ready: Callable[[Settings], None]
    """Called in a thread once every service is ready."""


def run(services: Sequence[str], *, host: str, port: int, data: Path | None, demo: Demo | None) -> None:
    environment, chosen = os.environ.copy(), _selected_services(services)
    tuning.tune()
    try:
        if chosen:
            _run(chosen, host=host, port=port, data=data, demo=demo, with_site=SITE in services or not services)
        else:
            _run_site_alone(host, port)
    except RestoredError:
        # Everything has stopped by now. Starting afresh is the one sure way to forget the old data.
        log.info("A backup was restored; starting again.")
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def _run(
    services: Sequence[str], *, host: str, port: int, data: Path | None, demo: Demo | None, with_site: bool
) -> None:
    folder = (data or load(Settings).data).expanduser().resolve()
    if demo:
        folder /= "demo"
        # The sample must never land in the operator's own database or Solr.
        _set_environment(DATABASE_URL="", SOLR_URL="")
        if load(Settings).database_url or load(Settings).solr_url:
            raise InvalidError("The demo keeps its own data: unset BROADSHEET_SECRETS to run it.")
    all_services = len(services) == len(SERVICES)
    if not all_services and not (load(Settings).admin_key and load(Settings).signing_key):
        raise InvalidError("Services that run apart need the same BROADSHEET_ADMIN_KEY and BROADSHEET_SIGNING_KEY.")
    own_solr = not (load(Settings).solr_url or _SOLR_USERS.isdisjoint(services))
    if own_solr and not _SOLR_USERS.issubset(services):
        raise InvalidError("Services that run apart must share one Solr: set BROADSHEET_SOLR_URL to its address.")
    address = _address(host, port)
    _set_environment(DATA=str(folder), **{f"{service.upper()}_URL": address for service in services})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # What we store is readers' data, and nobody else on this machine needs to see it.
    os.umask(0o077)

    with suppress(KeyboardInterrupt), ExitStack() as running:
        running.enter_context(locks.data_folder(folder))
        listener = running.enter_context(locks.port(host, port))
        # When this is the only server, callers can queue while it starts. A replica refuses connections until it has
        # loaded, so that they try another.
        if all_services:
            locks.listen(listener)
        record = _server_record(address, load(Settings))
        _set_environment(
            ADMIN_KEY=record.admin_key, SIGNING_KEY=record.signing_key, URL=address if demo else load(Settings).url
        )
        running.enter_context(registry.registered(record))
        solr = running.enter_context(embedded_solr(load(Settings))) if own_solr else None
        if solr:
            _set_environment(SOLR_URL=solr.url)
        settings = load(Settings)
        configure_logging(settings, services)
        # These load while Solr is starting.
        from services.server import apps, http_server, readiness

        site = (
            apps.site(settings, address, has_api=all_services, sample_readers=demo.readers if demo else ())
            if with_site
            else None
        )
        gateway = apps.gateway(services, settings, site)
        worker = [sys.executable, "-P", "-m", "services.server.worker", *services]
        running.enter_context(SupervisedProcess("worker", worker, folder=folder))
        locks.listen(listener)
        announcement = readiness.announce(gateway, settings, address, solr, on_ready=demo.on_ready if demo else None)
        uvloop.run(http_server.serve(gateway, listener, announcement))


def _server_record(address: str, settings: Settings) -> registry.ServerRecord:
    return registry.ServerRecord(
        url=address,
        admin_key=load_or_create_key(settings.admin_key, settings.data / "admin.key", prefix="bs_"),
        signing_key=load_or_create_key(settings.signing_key, settings.data / "signing.key"),
        data=str(settings.data),
        database_url=settings.database_url.get_secret_value() if settings.database_url else None,
    )


def _run_site_alone(host: str, port: int) -> None:
    """The site stores nothing and has no background work, so it needs no data folder, database, Solr or worker."""
    from services.server import apps, http_server
    from services.server.gateway import Gateway

    settings, address = load(Settings), _address(host, port)
    configure_logging(settings, [SITE])
    gateway = Gateway([], apps.site(settings, address, has_api=False))
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    async def announce() -> None:
        log.info("The site is serving at %s, on the API at %s.", address, settings.url)

    with suppress(KeyboardInterrupt), locks.port(host, port) as listener:
        locks.listen(listener)
        uvloop.run(http_server.serve(gateway, listener, announce()))


def _selected_services(names: Sequence[str]) -> list[str]:
    for name in names:
        if name not in (*SERVICES, SITE):
            raise InvalidError(f'There is no service "{name}"; choose from {", ".join((*SERVICES, SITE))}.')
    return [service for service in SERVICES if service in names or not names]


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _set_environment(**settings: str) -> None:
    """The environment is how settings reach both this process's services and the worker's."""
    os.environ.update({f"BROADSHEET_{name}": value for name, value in settings.items()})
