"""What all visits share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from fastapi import Request

from services.common.auth.rate_limits import client_address
from services.common.http.client import request_id
from services.common.settings import Settings
from services.web.api import ApiClient


@dataclass(frozen=True)
class SampleReader:
    """One of the demo's readers, whom any visitor may borrow."""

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
        """With no credential yet. Limits on rates count against the visitor's address rather than ours."""
        headers = {"X-Forwarded-For": client_address(request, self.settings), "X-Request-Id": request_id.get() or ""}
        return ApiClient(self.connections, self.api_url, headers)

    def doorman_for(self, request: Request) -> ApiClient:
        """For letting in those who have no token yet. The admin key, if we have it, vouches for their address."""
        key = self.settings.admin_key
        return self.api_for(request).using(key.get_secret_value() if key else "")

    @cached_property
    def connections(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar())
