"""The routes that are about the whole server: health, status, metrics and reindexing."""

import asyncio
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from types import SimpleNamespace
from typing import Literal

from fastapi import APIRouter, FastAPI, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily

from services.common.auth.access import allow, api_router, public
from services.common.context import ServiceContext
from services.common.contracts.fields import ApiModel
from services.common.contracts.topics import INDEX, SERVICES, TOPICS
from services.common.errors import UnavailableError
from services.common.http.client import ServiceClient
from services.common.http.status import Finding, ServiceStatus, StatusReporter, status_path


class Health(ApiModel):
    status: Literal["live", "ready"]


class SystemStatus(ApiModel):
    ok: bool
    version: str
    services: list[ServiceStatus]


class SystemRoutes:
    def __init__(self, apps: Sequence[FastAPI]) -> None:
        self._apps = apps

    @property
    def _service_client(self) -> ServiceClient:
        context: ServiceContext = self._apps[0].state.context
        return context.service_client

    def routes(self) -> APIRouter:
        router = api_router("operations")
        router.get("/health/live")(public(self.live))
        router.get("/health/ready")(public(self.ready))
        if not self._apps:
            # Only the site runs here, and it has no data and checks no keys.
            return router
        router.get("/v1/status")(allow("monitor")(self.get_status))
        router.post("/v1/reindex", status_code=204)(self.reindex)
        router.get("/metrics", include_in_schema=False)(allow("monitor")(self.metrics))
        return router

    async def live(self) -> Health:
        """200 while the process is up."""
        return Health(status="live")

    async def ready(self, everywhere: bool = False) -> Health:
        """200 when requests can be served; otherwise 503, with the reason. `everywhere` asks every service."""
        for app in self._apps:
            for check in app.state.checks:
                await check()
        for service in SERVICES if everywhere and self._apps else ():
            await self._service_client.call(service, "GET", "/health/ready", seconds=5)
        return Health(status="ready")

    async def get_status(self) -> SystemStatus:
        """What is wrong, if anything, and what to do about it."""
        services = await asyncio.gather(*map(self._status_of, SERVICES))
        return SystemStatus(
            ok=not any(each.problems for each in services), version=version("broadsheet"), services=services
        )

    async def reindex(self) -> None:
        """Write both Solr cores again from SQL, while serving. Replies when that is done."""
        indexed = [topic for topic in TOPICS if INDEX in topic.followers]
        await asyncio.gather(
            *(self._service_client.call(t.owner, "POST", f"{t.path}/reindex", seconds=None) for t in indexed)
        )

    async def metrics(self) -> Response:
        statuses = [await app.state.components[StatusReporter].status() for app in self._apps]
        ours = generate_latest(SimpleNamespace(collect=lambda: _gauges(statuses)))
        return Response(generate_latest() + ours, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _status_of(self, service: str) -> ServiceStatus:
        try:
            reply = await self._service_client.call(service, "GET", status_path(service))
        except UnavailableError as error:
            fix = f"Start it, or read why it stops: `docker compose logs {service}`."
            return ServiceStatus(service=service, problems=[Finding(what=str(error), fix=fix)])
        return ServiceStatus.model_validate_json(reply)


def _gauges(statuses: Sequence[ServiceStatus]) -> Iterator[GaugeMetricFamily]:
    def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"broadsheet_{name}", meaning, labels=["service", *labels])

    ready = gauge("ready", "1 when this replica can serve requests.")
    problems = gauge("problems", "How many problems `broadsheet status` lists.")
    on_duty = gauge("on_duty", "1 when some replica is doing the background work.")
    memory = gauge("worker_memory_bytes", "The memory of each replica's background process.", "replica")
    lag = gauge("lag_changes", "How many changes a follower is behind.", "topic", "follower")
    counts = gauge("items", "Things that wait or fail.", "kind")
    for status in statuses:
        ready.add_metric([status.service], status.ready)
        problems.add_metric([status.service], len(status.problems))
        on_duty.add_metric([status.service], status.on_duty is not None)
        for replica, held in status.workers.items():
            memory.add_metric([status.service, replica], held)
        for topic, followers in status.lag.items():
            for follower, behind in followers.items():
                lag.add_metric([status.service, topic, follower], behind)
        for kind, count in status.counts.items():
            counts.add_metric([status.service, kind], count)
    yield from (ready, problems, on_duty, memory, lag, counts)
