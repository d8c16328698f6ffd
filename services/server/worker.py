"""The process that runs services' background jobs, so that they never hold up a request."""

import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

from services.common.context import ServiceContext
from services.common.jobs import runner
from services.common.settings import Settings
from services.server import tuning
from services.server.logs import configure_logging


def main(services: list[str]) -> None:
    # Blocked before any thread starts, so that only `sigwait` sees it.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    tuning.tune()
    settings = Settings()
    configure_logging(settings, services)
    leases = []
    for service in services:
        context = ServiceContext(service, settings)
        context.database.remember_generation()
        leases.append(runner.start(context, import_module(f"services.{service}.jobs").jobs(context)))
    signal.sigwait([signal.SIGTERM])
    for lease in leases:
        with suppress(Exception):
            lease.release()
    # Jobs' thread pools would hold up a normal exit.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
