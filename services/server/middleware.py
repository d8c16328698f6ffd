"""The middleware around the gateway: request ids, request logs, metrics and CORS."""

import logging
import os
import re
import time
from functools import cache

from prometheus_client import Histogram
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.common.http.client import request_id
from services.common.settings import Settings
from services.server import logs

_REQUEST_SECONDS = Histogram(
    "broadsheet_request_seconds",
    "How long requests took.",
    ["method", "route", "status"],
    buckets=[0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30],
)
_VALID_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
# These come every few seconds, however idle the server is.
_POLLED_ROUTES = re.compile(r"/health/|/metrics$|/internal/\w+/changes/\w+$")


class ObservabilityMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        identifier = given if _VALID_REQUEST_ID.fullmatch(given) else os.urandom(16).hex().encode()
        request_id.set(identifier.decode())
        status, began = 500, time.perf_counter()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message.get("headers", ()), (b"x-request-id", identifier)]}
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            # The route's pattern, never the path or the query, which hold readers' ids and tokens.
            route = getattr(scope.get("route"), "path_format", "other")
            _record(scope["method"], route, status, time.perf_counter() - began)


def _record(method: str, route: str, status: int, seconds: float) -> None:
    _series(method, route, status).observe(seconds)
    level = logging.DEBUG if _POLLED_ROUTES.match(route) else logging.INFO
    if logs.requests.isEnabledFor(level):
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        logs.requests.log(level, "%s %s %s", method, route, status, extra={"fields": fields})


@cache
def _series(method: str, route: str, status: int) -> Histogram:
    return _REQUEST_SECONDS.labels(method, route, status)


def with_cors(app: ASGIApp, settings: Settings) -> ASGIApp:
    if not settings.cors_origins:
        return app
    # Cookies are never allowed in cross-origin requests. Other sites' pages authenticate with a key or a token.
    return CORSMiddleware(
        app,
        allow_origin_regex="|".join(
            re.escape(origin).replace(r"\*", "[a-z0-9.-]+") for origin in settings.cors_origins
        ),
        allow_methods=["*"],
        allow_headers=["Authorization", "Content-Type", "If-Match", "If-None-Match"],
        expose_headers=["Retry-After", "ETag"],
        max_age=7200,
    )
