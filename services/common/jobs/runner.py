"""Background work. A service's jobs run, a thread each, on the one replica that holds its lease."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from sqlalchemy.exc import OperationalError

from services.common.context import ServiceContext
from services.common.db.database import Database
from services.common.errors import UnavailableError
from services.common.jobs.leases import RENEWAL_SECONDS, Lease

log = logging.getLogger(__name__)

_RECOVERY_SECONDS = 10.0


@dataclass(frozen=True)
class Job:
    name: str
    step: Callable[[], bool | None]
    """Does a piece of the work, and returns True when there may be more at once."""
    pause: float = 1.0
    eager: bool = False
    """A write to the service's database cuts its pause short."""
    endless: bool = False
    """Its step runs for as long as the replica holds the lease, so it counts as healthy after a while without error."""


class RetryState:
    """Backs off between the retries of a failing task, and logs each cause once rather than at every retry."""

    # Solr and the other services take a few seconds to start, which is not worth a warning.
    _GRACE_SECONDS = 20.0

    def __init__(self, context: ServiceContext, name: str) -> None:
        self._context = context
        self._name = name
        self._since: float | None = None

    def record_failure(self, error: Exception) -> float:
        """Returns the seconds to wait before trying again."""
        self._since = self._since or time.monotonic()
        lasted, cause = time.monotonic() - self._since, cause_of(error)
        outage = isinstance(error, UnavailableError | OperationalError)
        if cause != self._context.failures.get(self._name) and (lasted > self._GRACE_SECONDS or not outage):
            self._context.failures[self._name] = cause
            message = "%s: %s failed, and will keep trying: %s"
            log.warning(message, self._context.service, self._name, cause, exc_info=None if outage else error)
        return min(0.1 + lasted / 20, 2.0)

    def clear(self) -> None:
        if self._context.failures.pop(self._name, None):
            log.info("%s: %s works again.", self._context.service, self._name)
        self._since = None


def cause_of(error: Exception) -> str:
    """The error's first line only, since a database's further lines quote the statement and its values."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0] or type(error).__name__


def start(context: ServiceContext, jobs: Iterable[Job]) -> Lease:
    always, lease = threading.Event(), Lease(context)
    always.set()
    renewal = Job("keep the lease", lease.renew, pause=RENEWAL_SECONDS)
    for job, allowed in [(renewal, always), *((job, context.holds_lease) for job in jobs)]:
        # Daemons, because every step is safe to cut short: its transaction either commits or does not.
        threading.Thread(target=_repeat, args=(context, job, allowed), name=job.name, daemon=True).start()
    return lease


async def keep_running(context: ServiceContext, task: Callable[[], Awaitable[None]]) -> None:
    """Run one of the API process's tasks, and start it again whenever it fails."""
    retry = RetryState(context, task.__qualname__)
    while True:
        recovery = asyncio.get_running_loop().call_later(_RECOVERY_SECONDS, retry.clear)
        try:
            return await task()
        except Exception as error:
            pause = retry.record_failure(error)
        finally:
            recovery.cancel()
        await asyncio.sleep(pause)


def _repeat(context: ServiceContext, job: Job, allowed: threading.Event) -> None:
    retry = RetryState(context, job.name)
    while allowed.wait():
        try:
            version = context.database.data_version() if job.eager else None
            with _cleared_after_recovery(retry) if job.endless else nullcontext():
                more = job.step()
            retry.clear()
            if job.eager and not more:
                _wait_for_write(context.database, version, seconds=job.pause)
            else:
                time.sleep(0 if more else job.pause)
        except Exception as error:
            time.sleep(retry.record_failure(error))


def _wait_for_write(database: Database, version: object, *, seconds: float) -> None:
    for _ in range(round(seconds / database.poll_interval)):
        time.sleep(database.poll_interval)
        if database.data_version() != version:
            return


@contextmanager
def _cleared_after_recovery(retry: RetryState) -> Iterator[None]:
    recovery = threading.Timer(_RECOVERY_SECONDS, retry.clear)
    recovery.start()
    try:
        yield
    finally:
        recovery.cancel()
