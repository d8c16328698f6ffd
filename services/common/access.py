"""Who may call a route. A route needs the admin key unless it is marked `@public`."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from services.common.errors import UnauthorizedError
from services.common.problems import PROBLEM_RESPONSES

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

SECURITY_SCHEMES = {"key": {"type": "http", "scheme": "bearer", "description": "`broadsheet key` prints it."}}

_PUBLIC: set[Callable[..., Any]] = set()


def public(endpoint: Endpoint) -> Endpoint:
    _PUBLIC.add(endpoint)
    return endpoint


class _GuardedRoute(APIRoute):
    """Checks the key before the body is read, which a FastAPI dependency cannot do."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        security: list[dict[str, list[str]]] = [] if endpoint in _PUBLIC else [{"key": []}]
        options["openapi_extra"] = {"security": security, **(options.get("openapi_extra") or {})}
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.endpoint in _PUBLIC:
            return handle

        async def guarded(request: Request) -> Response:
            _require_admin(request)
            return await handle(request)

        return guarded


def api_router(tag: str | None = None) -> APIRouter:
    """A router with a tag is part of the public API, and one without is left out of the OpenAPI pages."""
    return APIRouter(
        tags=[tag] if tag else None,
        include_in_schema=tag is not None,
        route_class=_GuardedRoute,
        responses=PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )


def _require_admin(request: Request) -> None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise UnauthorizedError("Send a key as `Authorization: Bearer KEY`; `broadsheet key` prints the admin key.")
    admin_key = request.app.state.context.settings.admin_key
    if not admin_key or not hmac.compare_digest(key.strip().encode(), admin_key.get_secret_value().encode()):
        raise UnauthorizedError("This server does not know that key; `broadsheet key` prints the admin key.")
