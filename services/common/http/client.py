"""Calls between services. Threads use httpx; the event loop uses aiohttp, which is five times faster there."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import aiohttp
import httpx
import orjson

from services.common.errors import UnavailableError
from services.common.settings import Settings

_TIMEOUT = 20.0
_CONNECT_TIMEOUT = 2.0

# The id of the request being served. It goes into each log line, and along with each call that the request makes.
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

LocalHandler = Callable[[Any], Awaitable[Any]]
"""An internal route as a function from its parsed request body to its reply, for callers in the same process."""


class ServiceClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.local_handlers: dict[str, LocalHandler] = {}
        """The handlers of the services that run in this process, by path."""

    async def post_json(self, service: str, path: str, body: Any) -> Any:
        """POST JSON and parse the reply. If the route has a local handler, call that instead."""
        if handler := self.local_handlers.get(path):
            return await handler(body)
        return orjson.loads(await self.call(service, "POST", path, json=body))

    async def call(
        self, service: str, method: str, path: str, *, seconds: float | None = _TIMEOUT, **options: Any
    ) -> bytes:
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_TIMEOUT)
        try:
            url = self._settings.url_of(service) + path
            async with self._session.request(
                method, url, timeout=timeout, headers=_request_id_header(), **options
            ) as reply:
                return _body(service, reply.status, await reply.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _unreachable(service) from error

    def call_blocking(self, service: str, method: str, path: str, **options: Any) -> bytes:
        try:
            reply = self._client.request(
                method, self._settings.url_of(service) + path, headers=_request_id_header(), **options
            )
        except httpx.HTTPError as error:
            raise _unreachable(service) from error
        return _body(service, reply.status_code, reply.content)

    async def close(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        # No limit on connections, so that writes that are waiting cannot starve the lists.
        # Names are looked up often, since replicas come and go.
        connector = aiohttp.TCPConnector(limit=0, ttl_dns_cache=2)
        return aiohttp.ClientSession(
            headers=self._settings.authorization, connector=connector, cookie_jar=aiohttp.DummyCookieJar()
        )

    @cached_property
    def _client(self) -> httpx.Client:
        # A proxy from the environment must not be handed our key.
        timeout = httpx.Timeout(_TIMEOUT, connect=_CONNECT_TIMEOUT)
        return httpx.Client(headers=self._settings.authorization, timeout=timeout, trust_env=False)


def _request_id_header() -> dict[str, str]:
    current = request_id.get()
    return {"X-Request-Id": current} if current else {}


def _unreachable(service: str) -> UnavailableError:
    return UnavailableError(f"The {service} service cannot be reached.", dependency=service)


def _body(service: str, status: int, body: bytes) -> bytes:
    if status < 400:
        return body
    detail = orjson.loads(body).get("detail") if body.startswith(b"{") else "no reason given."
    raise UnavailableError(f"The {service} service answered {status}: {detail}", dependency=service)
