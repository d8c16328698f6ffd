"""Assembles one service's FastAPI app."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, FastAPI, Request, Response

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.gate import Forget, Gate
from services.common.jobs import keep_running
from services.common.peers import Shortcut
from services.common.problems import reply_with_problems
from services.common.publishing import topic_routes
from services.common.status import Check, Inspector, Watch
from services.common.wire import MAX_BODY_BYTES


def service_app(
    context: Context,
    routers: Sequence[APIRouter],
    *,
    parts: Sequence[object] = (),
    publishes: Sequence[ChangeLog[Any]] = (),
    tasks: Sequence[Callable[[], Coroutine[Any, Any, None]]] = (),
    checks: Sequence[Check] = (),
    reader_caches: Sequence[Forget] = (),
    watches: Sequence[Watch] = (),
    shortcuts: Mapping[str, Shortcut] | None = None,
) -> FastAPI:
    """`parts` are what routes ask for with `provided`; `tasks` run on the event loop for as long as the app does."""
    gate = Gate(context, reader_caches)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        running = [asyncio.create_task(keep_running(context, task)) for task in (gate.revocations.run, *tasks)]
        yield
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await context.peers.close()

    async def database_answers() -> None:
        await context.database.glance(context.database.check_pin)

    checks = [database_answers, *checks]
    inspector = Inspector(context, publishes, checks, watches)
    routers = [*routers, *map(topic_routes, publishes), inspector.routes()]
    app = FastAPI(
        title=context.service,
        routes=[route for router in routers for route in router.routes],
        lifespan=lifespan,
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.context = context
    app.state.parts = {type(part): part for part in (context, gate, inspector, *parts)}
    app.state.checks = checks
    app.state.shortcuts = shortcuts or {}
    reply_with_problems(app)
    return app


def as_json(reply: object) -> Response:
    """Plain data as it is, for a route too busy to have it checked against its model."""
    return Response(orjson.dumps(reply), media_type="application/json")


def provided(kind: type) -> Any:
    """Names a dependency, as in `ReadersDep = Annotated[Readers, provided(Readers)]`."""

    async def part(request: Request) -> object:
        return request.app.state.parts[kind]

    return Depends(part)


ContextDep = Annotated[Context, provided(Context)]
GateDep = Annotated[Gate, provided(Gate)]
