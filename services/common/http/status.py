"""How a service is doing: its figures, and each problem with what to do about it."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import Connection, Select, select
from sqlalchemy.exc import SQLAlchemyError

from services.common import clock
from services.common.auth.access import api_router
from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.fields import ApiModel
from services.common.errors import UnavailableError
from services.common.jobs import leases
from services.common.jobs.runner import cause_of
from services.common.tables import workers

# Raises UnavailableError while the service cannot take requests.
ReadinessCheck = Callable[[], Awaitable[object]]

_LOW_DISK = 200 * 2**20
_SOLR_FIX = "Check that Solr is running and has disk space. Nothing is lost: its cores refill by themselves."
_DATABASE_FIX = "Check that the database is running and that its disk has space. Work resumes by itself."


@dataclass(frozen=True)
class StatusCount:
    """A count that is shown in the status and the metrics. Above `limit`, it is reported as a problem."""

    name: str
    count: Select[Any]
    limit: int
    fix: str


class Finding(ApiModel):
    what: str
    fix: str


class ServiceStatus(ApiModel):
    service: str
    ready: bool = False
    problems: list[Finding] = Field(default_factory=list)
    workers: dict[str, int] = Field(default_factory=dict)
    """The bytes of memory that each replica's background process holds."""
    on_duty: str | None = None
    """The replica that is doing the background work."""
    lag: dict[str, dict[str, int]] = Field(default_factory=dict)
    """For each topic that the service publishes, how many changes each follower is behind."""
    counts: dict[str, int] = Field(default_factory=dict)


def status_path(service: str) -> str:
    return f"/internal/{service}/status"


class StatusReporter:
    def __init__(
        self,
        context: ServiceContext,
        logs: Sequence[ChangeLog[Any]],
        checks: Sequence[ReadinessCheck],
        status_counts: Sequence[StatusCount],
    ) -> None:
        self._context = context
        self._logs = logs
        self._checks = checks
        self._status_counts = status_counts

    def routes(self) -> APIRouter:
        router = api_router()
        router.get(status_path(self._context.service))(self.status)
        return router

    async def status(self) -> ServiceStatus:
        status = ServiceStatus(service=self._context.service)
        try:
            await asyncio.to_thread(self._read, status)
            for check in self._checks:
                await check()
            status.ready = True
        except SQLAlchemyError as error:
            status.problems.append(Finding(what=f"Its database fails: {cause_of(error)}", fix=_DATABASE_FIX))
        except UnavailableError as error:
            status.problems.append(Finding(what=str(error), fix=_fix_for(str(error))))
        return status

    def _read(self, status: ServiceStatus) -> None:
        with self._context.database.read() as connection:
            alive = select(workers).where(workers.c.seen_at > clock.now() - leases.LEASE_SECONDS)
            reports = {row.replica: row for row in connection.execute(alive)}
            status.workers = {replica: row.memory for replica, row in reports.items()}
            status.on_duty = leases.holder(connection)
            status.lag = {log.topic.name: _lag(connection, log) for log in self._logs}
            status.counts = {counted.name: connection.scalar(counted.count) or 0 for counted in self._status_counts}
        leader = reports.get(status.on_duty)
        status.problems += self._findings(status, self._context.failures | (leader.troubles if leader else {}))

    def _findings(self, status: ServiceStatus, failures: dict[str, str]) -> Iterator[Finding]:
        data = self._context.settings.data
        if self._context.database.embedded and (free := shutil.disk_usage(data).free) < _LOW_DISK:
            yield Finding(what=f"The disk that holds {data} has {free >> 20} MB free.", fix="Free some space on it.")
        if not status.on_duty:
            fix = f"Another takes over within {leases.LEASE_SECONDS:.0f} s. If not, the database's disk may be full."
            yield Finding(what="No replica is doing its background work.", fix=fix)
        for job, cause in failures.items():
            yield Finding(what=f'"{job}" keeps failing: {cause}', fix=_fix_for(cause))
        for counted in self._status_counts:
            if status.counts[counted.name] > counted.limit:
                yield Finding(what=f"{counted.name.capitalize()}: {status.counts[counted.name]:,}.", fix=counted.fix)


def _lag(connection: Connection, log: ChangeLog[Any]) -> dict[str, int]:
    progress, head = log.progress(connection), log.head(connection)
    return {follower: max(head - position, 0) for follower, position in progress.items()}


def _fix_for(cause: str) -> str:
    if "Solr" in cause:
        return _SOLR_FIX
    if "database" in cause or "space left" in cause:
        return _DATABASE_FIX
    if " service " in cause or "still loading" in cause:
        return "This passes by itself once the services that it follows are up."
    return "The service's log has the details."
