"""Leader election: the replica that holds a service's lease runs its jobs.

Each replica tries to take or renew the lease every few seconds, and reports its health at the same time.
"""

import threading

import psutil
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.context import ServiceContext
from services.common.db.database import upsert
from services.common.tables import leases, workers

LEASE_SECONDS = 15.0
RENEWAL_SECONDS = 3.0
_NAME = "jobs"


def holder(connection: Connection) -> str | None:
    current = select(leases.c.holder).where(leases.c.name == _NAME, leases.c.expires_at > clock.now())
    replica: str | None = connection.scalar(current)
    return replica


class Lease:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._expiry = threading.Timer(0, context.holds_lease.clear)
        self._released = False

    def renew(self) -> None:
        context = self._context
        with context.database.write() as connection:
            if self._released:
                return
            expires_at = clock.now() + LEASE_SECONDS
            # A SQLite file has only one server, so the lease is ours even if our replica id has changed.
            ours = holder(connection) in (None, context.replica) or context.database.embedded
            if ours:
                upsert(connection, leases, [{"name": _NAME, "holder": context.replica, "expires_at": expires_at}])
            self._report(connection)
        self._expiry.cancel()
        if not ours:
            context.holds_lease.clear()
            return
        context.holds_lease.set()
        # The next renewal may fail or hang, and our jobs must have stopped before another replica's can start.
        self._expiry = threading.Timer(expires_at - clock.now() - 1, context.holds_lease.clear)
        self._expiry.daemon = True
        if not context.database.embedded:
            self._expiry.start()

    def release(self) -> None:
        """Give up the lease, so that another replica need not wait for it to expire."""
        self._released = True
        self._context.holds_lease.clear()
        with self._context.database.write() as connection:
            connection.execute(delete(leases).where(leases.c.holder == self._context.replica))
            connection.execute(delete(workers).where(workers.c.replica == self._context.replica))

    def _report(self, connection: Connection) -> None:
        now, context = clock.now(), self._context
        connection.execute(delete(workers).where(workers.c.seen_at < now - clock.HOUR))
        report = {"seen_at": now, "memory": psutil.Process().memory_info().rss, "troubles": context.failures.copy()}
        upsert(connection, workers, [{"replica": context.replica, **report}])
