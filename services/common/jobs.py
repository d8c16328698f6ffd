"""Background work. A service's jobs run, a thread each, on the one replica that holds its lease."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.exc import OperationalError

from services.common import clock
from services.common.context import Context
from services.common.database import upsert
from services.common.errors import UnavailableError
from services.common.tables import leases

log = logging.getLogger(__name__)

LEASE_SECONDS = 15.0
_LEASE = "jobs"


@dataclass(frozen=True)
class Job:
    name: str
    step: Callable[[], bool | None]
    """Does a piece of the work, and returns True when there may be more at once."""
    pause: float = 1.0


class Trouble:
    """Paces the retries of something that keeps failing, and logs each cause once rather than at every retry."""

    # Solr and the other services take a few seconds to start, which is not worth a warning.
    _GRACE = 20.0

    def __init__(self, name: str) -> None:
        self._name = name
        self._since: float | None = None
        self._logged: str | None = None

    def note(self, error: Exception) -> float:
        """Returns the seconds to wait before trying again."""
        self._since = self._since or time.monotonic()
        lasted = time.monotonic() - self._since
        outage = isinstance(error, UnavailableError | OperationalError)
        if str(error) != self._logged and (lasted > self._GRACE or not outage):
            self._logged = str(error)
            log.warning("%s failed, and will keep trying: %s", self._name, error, exc_info=None if outage else error)
        return min(0.1 + lasted / 20, 2.0)

    def clear(self) -> None:
        if self._logged:
            log.info("%s works again.", self._name)
        self._since = self._logged = None


def start(context: Context, jobs: Iterable[Job]) -> None:
    always = threading.Event()
    always.set()
    lease = Job("keep the lease", lambda: _renew_lease(context), pause=LEASE_SECONDS / 5)
    for job, allowed in [(lease, always), *((job, context.on_duty) for job in jobs)]:
        name = f"{context.service}: {job.name}"
        # Daemons, because every step is safe to cut short: its transaction either commits or does not.
        threading.Thread(target=_repeat, args=(name, job, allowed), name=name, daemon=True).start()


def hand_over(context: Context) -> None:
    """Give up the lease, so that another replica need not wait for it to run out."""
    context.on_duty.clear()
    with context.database.write() as connection:
        connection.execute(delete(leases).where(leases.c.holder == context.replica))


def _repeat(name: str, job: Job, allowed: threading.Event) -> None:
    trouble = Trouble(name)
    while allowed.wait():
        try:
            more = job.step()
        except Exception as error:
            time.sleep(trouble.note(error))
        else:
            trouble.clear()
            time.sleep(0 if more else job.pause)


def _renew_lease(context: Context) -> None:
    held = False
    try:
        with context.database.write() as connection:
            now = clock.now()
            holder = connection.scalar(
                select(leases.c.holder).where(leases.c.name == _LEASE, leases.c.expires_at > now)
            )
            # A SQLite file has one server, whatever it was called when it last ran.
            free = holder in (None, context.replica) or context.database.embedded
            if free:
                lease = {"name": _LEASE, "holder": context.replica, "expires_at": now + LEASE_SECONDS}
                upsert(connection, leases, [lease])
        held = free
    finally:
        if held:
            context.on_duty.set()
        else:
            context.on_duty.clear()
