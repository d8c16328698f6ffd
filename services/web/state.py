"""The state that all requests share: settings, the connection pool, and the demo's sample readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from fastapi import Request

from services.common.auth.rate_limits import client_address
from services.common.http.client import request_id
from services.common.settings import Settings
from services.web.api_client import ApiClient


@dataclass(frozen=True)
class SampleReader:
    """One of the demo's readers, whom any visitor may try."""

    id: str
    categories: dict[str, float]
    read: list[str]

    @property
    def name(self) -> str:
        return self.id.replace("-", " ").capitalize()


@dataclass
class SiteState:
    name: str
    settings: Settings
    api_url: str
    samples: Sequence[SampleReader]
    """Empty, except in the demo."""

    def api_for(self, request: Request) -> ApiClient:
        """A client with no credential. It forwards the visitor's address, so that rate limits apply to them."""
        headers = {"X-Forwarded-For": client_address(request, self.settings), "X-Request-Id": request_id.get() or ""}
        return ApiClient(self.connections, self.api_url, headers)

    def sign_in_api_for(self, request: Request) -> ApiClient:
        """A client for visitors with no token yet. With the admin key, the API trusts the address that we forward."""
        key = self.settings.admin_key
        return self.api_for(request).using(key.get_secret_value() if key else "")

    @cached_property
    def connections(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())
