"""The site's client for the public API."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import orjson
from yarl import URL

from services.common.errors import BroadsheetError, UnavailableError
from services.common.http.problems import MEDIA_TYPE

Json = dict[str, Any]

# A write that waits may be polling a slow feed.
_READ, _WRITE = (aiohttp.ClientTimeout(total=seconds, sock_connect=2) for seconds in (20, 150))
_OPTIONAL_CALL_SECONDS = 5


class ApiError(BroadsheetError):
    """The API's own error, with its status."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


@dataclass(frozen=True)
class ApiClient:
    connections: aiohttp.ClientSession
    url: str
    headers: Mapping[str, str]

    def using(self, credential: str) -> "ApiClient":
        """A client that sends this credential. A blank one is not sent, as some proxies refuse a trailing space."""
        signed = {"Authorization": f"Bearer {credential}"} if credential else {}
        return ApiClient(self.connections, self.url, {**self.headers, **signed})

    def if_unchanged(self, version: str) -> "ApiClient":
        """A client whose writes are refused unless this is still the version of what they change."""
        return replace(self, headers={**self.headers, "If-Match": f'"{quote(version)}"'}) if version else self

    def if_new(self) -> "ApiClient":
        """A client whose writes replace nothing."""
        return replace(self, headers={**self.headers, "If-None-Match": "*"})

    async def get(self, path: str, /, **query: object) -> Any:
        return await self.call("GET", path, **query)

    async def items(self, path: str, /, **query: object) -> list[Json]:
        return list((await self.get(path, **query))["items"])

    async def post(self, path: str, body: object = None, /, **query: object) -> Any:
        return await self.call("POST", path, body, **query)

    async def call(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        reply = await self.send(method, link(path, **query), None if body is None else orjson.dumps(body))
        return orjson.loads(reply) if reply else None

    async def send(self, method: str, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        try:
            async with self.connections.request(
                method,
                URL(self.url + path, encoded=True),
                data=body,
                headers={**self.headers, "Content-Type": kind},
                timeout=_READ if method == "GET" else _WRITE,
                allow_redirects=False,
            ) as reply:
                content = await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnavailableError("The site cannot reach Broadsheet's services. Try again in a moment.") from error
        if reply.status < 300:
            return content
        if reply.content_type == MEDIA_TYPE:
            raise ApiError(reply.status, orjson.loads(content)["detail"])
        raise UnavailableError(f"Broadsheet's services answered {reply.status}. Try again in a moment.")


def link(path: str, /, **query: object) -> str:
    """An address with its query. A list repeats its parameter, and what is None or blank is left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{path}?{given}" if given else path


async def optional(call: Awaitable[Any], default: Any) -> Any:
    """The call's result, or `default` if it fails or is slow. It is for the parts that a page can do without."""
    try:
        return await asyncio.wait_for(call, _OPTIONAL_CALL_SECONDS)
    except (BroadsheetError, TimeoutError):
        return default
