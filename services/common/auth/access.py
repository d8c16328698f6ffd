"""Who may call a route. Mark it `@allow(scopes…)` or `@public`; only the admin may call an unmarked route."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, unquote_to_bytes

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import Message

from services.common.auth.authenticator import Authenticator
from services.common.auth.callers import ADMIN, ANONYMOUS, Caller, Scope
from services.common.contracts.fields import MAX_BROWSER_BODY_BYTES
from services.common.errors import BroadsheetError, ForbiddenError, UnauthorizedError, UnavailableError
from services.common.http.json_bodies import JsonRequest, refuse_too_many_values
from services.common.http.problems import PROBLEM_RESPONSES
from services.common.http.unknown_names import model_in, refuse_unknown_parameters
from services.common.http.versions import Versioned

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

SECURITY_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "A key or a token. `broadsheet key` prints the admin's."}
}

_ADMIN_ONLY: frozenset[Scope] = frozenset({"admin"})
_READER_ROUTE_SCOPES: frozenset[Scope] = frozenset({"read", "own", "feed"})
_LOW_RISK_SCOPES: frozenset[Scope] = _READER_ROUTE_SCOPES | {"readers"}
_WHO_HAS_SCOPE: dict[Scope, str] = {
    "read": "a publishable key, a reader's token or a server key with the scope `read`",
    "own": "the reader's own token or a server key with the scope `readers`",
    "feed": "the reader's feed token",
}
_ALLOWED: dict[Callable[..., Any], frozenset[Scope]] = {}


def allow(*scopes: Scope) -> Callable[[Endpoint], Endpoint]:
    """Any one of the scopes will do. A path or query parameter named `reader` is checked against the caller."""

    def mark(endpoint: Endpoint) -> Endpoint:
        _ALLOWED[endpoint] = frozenset(scopes)
        return endpoint

    return mark


def public(endpoint: Endpoint) -> Endpoint:
    return allow()(endpoint)


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


async def _caller(request: Request) -> Caller:
    return caller_of(request)


CallerDep = Annotated[Caller, Depends(_caller)]
PrivateParam = Annotated[bool, Query(description="Record nothing about this request.")]


class GuardedRoute(APIRoute):
    """Checks the caller before the body is read, which a FastAPI dependency cannot do, and refuses unknown names."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self.allowed = _ALLOWED.get(endpoint, _ADMIN_ONLY)
        security = {"security": [{"key": [scope]} for scope in sorted(self.allowed)]}
        options["openapi_extra"] = security | (options.get("openapi_extra") or {})
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        if isinstance(self.response_model, type) and issubclass(self.response_model, Versioned):
            handle = _with_etag(handle)
        model = model_in(self.body_field.field_info.annotation) if self.body_field else None
        takes_body = self.body_field or "requestBody" in (self.openapi_extra or {})

        async def guarded(request: Request) -> Response:
            # Read before authorisation, which may add `reader` to it.
            query = request.scope["query_string"]
            request = authorise(request, self.allowed) if self.allowed else _admit_public(request)
            # Services ignore what they do not know in each other's calls, so that they can be upgraded one by one.
            if not self.include_in_schema:
                refuse_too_many_values(await request.body())
                return await handle(request)
            refuse_unknown_parameters(query, self._parameters)
            if request.method == "GET":
                return await handle(request)
            request = JsonRequest(_with_body_limit(request) if _is_untrusted(caller_of(request)) else request, model)
            if not takes_body:
                with suppress(ValueError):
                    await request.json()
            try:
                return await handle(request)
            except HTTPException as error:
                # FastAPI turns whatever is raised while it reads the body into a 400.
                if isinstance(error.__cause__, BroadsheetError | RequestValidationError):
                    raise error.__cause__ from None
                raise

        return guarded

    @cached_property
    def _parameters(self) -> frozenset[str]:
        """The query parameters that it takes. Any write takes `wait`, and any read `private`, as it records nothing."""
        elsewhere = params.Path, params.Header, params.Cookie
        declared = (
            each.alias for each in get_flat_params(self.dependant) if not isinstance(each.field_info, elsewhere)
        )
        read_by_hand = (each["name"] for each in (self.openapi_extra or {}).get("parameters", ()))
        return frozenset({*declared, *read_by_hand, "private" if self.methods == {"GET"} else "wait"})


def api_router(tag: str | None = None) -> APIRouter:
    """A router with a tag is part of the public API, and one without is left out of the OpenAPI pages."""
    return APIRouter(
        tags=[tag] if tag else None,
        include_in_schema=tag is not None,
        route_class=GuardedRoute,
        responses=PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )


def authorise(request: Request, allowed: frozenset[Scope]) -> Request:
    authenticator: Authenticator = request.app.state.components[Authenticator]
    caller = request.scope["caller"] = _identify(request, authenticator, allowed)
    if caller is ADMIN:
        return request
    if request.scope["path"].startswith("/internal/"):
        raise ForbiddenError("This route is for the services themselves.")
    if allowed.isdisjoint(caller.effective_scopes):
        callers = (
            _WHO_HAS_SCOPE.get(scope, f"a key or an account with the scope `{scope}`") for scope in sorted(allowed)
        )
        raise ForbiddenError(f"This takes {', or '.join(callers)}.")
    authenticator.limit_rate(caller, request)
    # A replica that started while profile is down cannot know what was revoked. It still serves what is published.
    if not authenticator.revocations.loaded.is_set():
        is_public_read = request.method == "GET" and "read" in allowed and caller.effective_scopes <= _LOW_RISK_SCOPES
        if not is_public_read:
            raise UnavailableError("Keys and tokens cannot be checked until the profile service answers.")
    return _restrict_to_reader(request, caller, allowed)


def _admit_public(request: Request) -> Request:
    """A public route needs no key, but if a server sends one, we trust the client address that it forwards."""
    request.scope["caller"] = ANONYMOUS
    if request.scope["path"].startswith("/v1/"):
        authenticator: Authenticator = request.app.state.components[Authenticator]
        with suppress(UnauthorizedError):
            request.scope["caller"] = _identify(request, authenticator, frozenset())
        authenticator.limit_rate(caller_of(request), request)
    return request


def _is_untrusted(caller: Caller) -> bool:
    return caller.kind != "server" and caller.effective_scopes <= _READER_ROUTE_SCOPES


def _with_etag(handle: Handler) -> Handler:
    async def tagged(request: Request) -> Response:
        response = await handle(request)
        response.headers["ETag"] = f'"{orjson.loads(response.body)["version"]}"'
        return response

    return tagged


def _with_body_limit(request: Request) -> Request:
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        if (size := size + len(message.get("body", b""))) > MAX_BROWSER_BODY_BYTES:
            raise HTTPException(413)
        return message

    return Request(request.scope, receive)


def _identify(request: Request, authenticator: Authenticator, allowed: frozenset[Scope]) -> Caller:
    scheme, _, credential = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and credential.strip():
        return authenticator.identify(credential.strip())
    # Feed readers cannot send a header. Addresses end up in logs, so no other credential is taken from one.
    if "feed" in allowed and (token := request.query_params.get("token", "")).startswith("bs_feed_"):
        return authenticator.identify(token)
    raise UnauthorizedError("Send a key as `Authorization: Bearer KEY`; `broadsheet key` prints the admin key.")


def _restrict_to_reader(request: Request, caller: Caller, allowed: frozenset[Scope]) -> Request:
    if "editorial" in allowed and caller.may("editorial"):
        caller = replace(caller, scopes=("readers",))
    if "reader" in request.path_params:
        request.path_params["reader"] = caller.reader_for(request.path_params["reader"])
    query: bytes = request.scope["query_string"]
    # Parsing the query costs more than all the rest of the check, and a page seldom names its reader.
    named = request.query_params.get("reader") if b"reader" in unquote_to_bytes(query) else None
    if named is None and allowed.isdisjoint(_READER_ROUTE_SCOPES):
        return request
    if (reader := caller.reader_for(named)) is None or reader == named:
        return request
    # When a parameter is repeated, its last value is the one that is used.
    request.scope["query_string"] = query + b"&reader=" + quote(reader).encode()
    return Request(request.scope, request.receive)
