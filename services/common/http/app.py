"""Assembles one service's FastAPI app."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, FastAPI, Request, Response

from services.common.auth.access import caller_of
from services.common.auth.authenticator import Authenticator, Evict
from services.common.changefeed.change_log import ChangeLog
from services.common.changefeed.publisher import topic_routes
from services.common.context import ServiceContext
from services.common.contracts.fields import MAX_BODY_BYTES
from services.common.http.client import LocalHandler
from services.common.http.problems import reply_with_problems
from services.common.http.status import ReadinessCheck, StatusCount, StatusReporter
from services.common.jobs.runner import keep_running


def service_app(
    context: ServiceContext,
    routers: Sequence[APIRouter],
    *,
    components: Sequence[object] = (),
    publishes: Sequence[ChangeLog[Any]] = (),
    tasks: Sequence[Callable[[], Coroutine[Any, Any, None]]] = (),
    checks: Sequence[ReadinessCheck] = (),
    reader_caches: Sequence[Evict] = (),
    status_counts: Sequence[StatusCount] = (),
    local_handlers: Mapping[str, LocalHandler] | None = None,
) -> FastAPI:
    """Routes get `components` through `component`. `tasks` run on the event loop for as long as the app does."""
    authenticator = Authenticator(context, reader_caches)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        running = [asyncio.create_task(keep_running(context, task)) for task in (authenticator.revocations.run, *tasks)]
        yield
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await context.service_client.close()

    async def check_database() -> None:
        await context.database.read_async(context.database.check_not_restored)

    checks = [check_database, *checks]
    reporter = StatusReporter(context, publishes, checks, status_counts)
    routers = [*routers, *map(topic_routes, publishes), reporter.routes()]
    app = FastAPI(
        title=context.service,
        routes=[route for router in routers for route in router.routes],
        lifespan=lifespan,
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.context = context
    app.state.components = {type(instance): instance for instance in (context, authenticator, reporter, *components)}
    app.state.checks = checks
    app.state.local_handlers = local_handlers or {}
    reply_with_problems(app)
    return app


def as_json(reply: object) -> Response:
    """A JSON response that skips validation against the response model, for the busiest routes."""
    return Response(orjson.dumps(reply), media_type="application/json")


def component(kind: type) -> Any:
    """Names a dependency, as in `ContextDep = Annotated[ServiceContext, component(ServiceContext)]`."""

    async def instance(request: Request) -> object:
        return request.app.state.components[kind]

    return Depends(instance)


ContextDep = Annotated[ServiceContext, component(ServiceContext)]
AuthenticatorDep = Annotated[Authenticator, component(Authenticator)]


def origin_of(request: Request) -> str | None:
    authenticator: Authenticator = request.app.state.components[Authenticator]
    return authenticator.origin(request, caller_of(request))
