"""Puts service apps and the site behind one port, and adds what they have in common: health and the OpenAPI pages."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from services.common.access import SECURITY_SCHEMES, api_router, public
from services.common.problems import TOO_LARGE, Problem, problem, reply_with_problems
from services.common.topics import SERVICES
from services.common.wire import MAX_BODY_BYTES


class Gateway:
    def __init__(self, apps: Sequence[FastAPI], site: FastAPI | None = None) -> None:
        self._apps = apps
        self._site = site
        self._owners = {_prefix(route.path): app for app in apps for route in app.routes}  # type: ignore[attr-defined]
        health = api_router("health")
        health.get("/health/live")(public(live))
        health.get("/health/ready")(public(self.ready))
        # The pages' scripts are served from here, not from a CDN.
        self._own = FastAPIOffline(title="Broadsheet", routes=list(health.routes), lifespan=self._lifespan)
        self._api_roots = {"v1", "internal", *(_root(route.path) for route in self._own.routes)}  # type: ignore[attr-defined]
        self._own.get("/", include_in_schema=False)(lambda: RedirectResponse("/docs"))
        self._own.openapi = cache(lambda: openapi(health.routes))  # type: ignore[method-assign]
        reply_with_problems(self._own)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self._owners.get(_prefix(scope.get("path", "")), self._own)
        if self._site and scope["type"] == "http" and app is self._own and _root(scope["path"]) not in self._api_roots:
            app = self._site
        # The apps refuse this too, but not in problem+json.
        if scope["type"] == "http" and int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY_BYTES:
            app = problem(413, TOO_LARGE)
        await app(scope, receive, send)

    async def ready(self, everywhere: bool = False) -> dict[str, str]:
        """200 when requests can be served; otherwise 503, with the reason. `everywhere` asks every service."""
        for app in self._apps:
            for check in app.state.checks:
                await check()
        if everywhere and self._apps:
            peers = self._apps[0].state.context.peers
            for service in SERVICES:
                await peers.call(service, "GET", "/health/ready", seconds=5)
        return {"status": "ready"}

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for app in filter(None, [*self._apps, self._site]):
                await running.enter_async_context(app.router.lifespan_context(app))
            yield


async def live() -> dict[str, str]:
    """200 while the process is up."""
    return {"status": "live"}


def openapi(own_routes: Sequence[Any]) -> dict[str, Any]:
    """The whole API, whichever services run here, so that any replica can describe it."""
    routers = [router for name in SERVICES for router in import_module(f"services.{name}.app").ROUTERS]
    package = metadata("broadsheet")
    document = get_openapi(
        title="Broadsheet",
        version=package["Version"],
        description=package["Summary"],
        routes=[*(route for router in routers for route in router.routes), *own_routes],
    )
    schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    components = document.setdefault("components", {})
    components.setdefault("schemas", {}).update(schema.pop("$defs"), Problem=schema)
    components["securitySchemes"] = SECURITY_SCHEMES
    return document


def _root(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


def _prefix(path: str) -> str:
    """`/v1/articles` of `/v1/articles/7`: each such prefix has one owner."""
    return "/".join(path.split("/", 3)[:3])
