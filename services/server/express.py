"""A way past FastAPI's middleware for the busiest routes, which need none of it. It is a seventh of a list's time."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from services.common.auth.access import GuardedRoute


def express_lanes(apps: Sequence[FastAPI]) -> dict[tuple[str, str], ASGIApp]:
    """By method and path."""
    return {
        (method, route.path): _lane(app, route)
        for app in apps
        for route in app.routes
        if isinstance(route, GuardedRoute) and route.is_bare and not route.param_convertors
        for method in route.methods or ()
    }


def _lane(app: FastAPI, route: GuardedRoute) -> ASGIApp:
    handle = route.get_route_handler()
    handlers: dict[Any, Any] = app.exception_handlers

    async def lane(scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"], scope["route"] = app, route
        request = Request(scope, receive)
        try:
            reply = await handle(request)
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind in handlers)
            await (await handlers[kind](request, error))(scope, receive, send)
            # The server logs what nobody expected.
            if kind is Exception:
                raise
        else:
            await reply(scope, receive, send)

    return lane
