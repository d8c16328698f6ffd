"""Routes each request to a service's app or to the site. It serves the health routes and API pages itself."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cache

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp, Receive, Scope, Send

from services.common.contracts.fields import MAX_BODY_BYTES
from services.common.http.problems import TOO_LARGE, problem, reply_with_problems
from services.server.openapi import openapi
from services.server.system_routes import SystemRoutes


class Gateway:
    def __init__(self, apps: Sequence[FastAPI], site: FastAPI | None = None) -> None:
        self._apps = apps
        self._site = site
        self._owners = {_prefix(route.path): app for app in apps for route in app.routes}  # type: ignore[attr-defined]
        for app in apps:
            app.state.context.service_client.local_handlers = {
                path: handler for other in apps for path, handler in other.state.local_handlers.items()
            }
        self.system_routes = SystemRoutes(apps)
        own_routes = self.system_routes.routes().routes
        # The pages' scripts are served from here, not from a CDN.
        self._own_app = FastAPIOffline(title="Broadsheet", routes=list(own_routes), lifespan=self._lifespan)
        self._api_roots = {"v1", "internal", *(_root(route.path) for route in self._own_app.routes)}  # type: ignore[attr-defined]
        self._own_app.get("/", include_in_schema=False)(lambda: RedirectResponse("/docs"))
        self._own_app.openapi = cache(lambda: openapi(own_routes))  # type: ignore[method-assign]
        self._own_app.state.components = apps[0].state.components if apps else {}
        reply_with_problems(self._own_app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app_for(scope) if scope["type"] == "http" else self._own_app)(scope, receive, send)

    def _app_for(self, scope: Scope) -> ASGIApp:
        # The apps refuse this too, but not in problem+json.
        if int(dict(scope["headers"]).get(b"content-length", 0)) > MAX_BODY_BYTES:
            return problem(413, TOO_LARGE)
        path = scope["path"]
        if app := self._owners.get(_prefix(path)):
            return app
        return self._site if self._site and _root(path) not in self._api_roots else self._own_app

    async def watch_for_restore(self) -> None:
        """Runs until a backup is restored, and then raises RestoredError."""
        while True:
            await asyncio.sleep(1)
            for database in (app.state.context.database for app in self._apps):
                with suppress(SQLAlchemyError):
                    await database.read_async(database.check_not_restored)

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for app in filter(None, [*self._apps, self._site]):
                await running.enter_async_context(app.router.lifespan_context(app))
            yield


def _root(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]


def _prefix(path: str) -> str:
    """`/v1/articles` of `/v1/articles/7`: each such prefix has one owner."""
    return "/".join(path.split("/", 3)[:3])
