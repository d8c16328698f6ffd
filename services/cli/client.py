"""How commands talk to the running server."""

import os
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx
import orjson

from services.common.errors import BroadsheetError, InvalidError, UnauthorizedError, UnavailableError
from services.common.http.public_addresses import is_loopback
from services.common.text.urls import DEFAULT_URL
from services.server import registry


class ServerError(BroadsheetError):
    """The server's own error reply."""

    def __init__(self, reply: httpx.Response) -> None:
        ours = reply.headers.get("content-type") == "application/problem+json"
        problem = reply.json() if ours else {}
        super().__init__(problem.get("detail", f"{reply.url} answered {reply.status_code} {reply.reason_phrase}."))
        self.status = reply.status_code


def server_url() -> str:
    url = os.environ.get("BROADSHEET_URL") or DEFAULT_URL
    with suppress(ValueError):
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return url
    raise InvalidError(f"The setting BROADSHEET_URL is wrong: write it as in {DEFAULT_URL}.")


def key_of(url: str, name: Literal["admin_key", "signing_key"]) -> str | None:
    """The key from the settings, or else that of the server that this user runs there."""
    # Loading the settings takes longer than all the rest of a command, so we do it only when secrets are in files.
    if os.environ.get("BROADSHEET_SECRETS"):
        from services.common.settings import Settings, load

        if given := getattr(load(Settings), name):
            return str(given.get_secret_value())
    return os.environ.get(f"BROADSHEET_{name.upper()}") or getattr(registry.running_at(url), name, None)


class Client:
    def __init__(self) -> None:
        self.url = server_url()
        self.key = key_of(self.url, "admin_key")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            # No limit on the reply, since an import waits for as long as the server makes progress.
            timeout=httpx.Timeout(None, connect=5),
            trust_env=not is_loopback(urlsplit(self.url).hostname or ""),
            # Plain HTTP has no use for the certificates, which are slow to load.
            verify=self.url.startswith("https:"),
        )

    def send(self, method: str, path: str, *, expects: str = "application/json", **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise UnavailableError(
                f"No Broadsheet answers at {self.url}: start one with `broadsheet serve`, or set BROADSHEET_URL."
            ) from error
        if reply.status_code == 401:
            raise UnauthorizedError(f"Set BROADSHEET_ADMIN_KEY to the admin key of the server at {self.url}.")
        if not reply.is_success:
            raise ServerError(reply)
        if reply.content and not reply.headers.get("content-type", "").startswith(expects):
            raise UnavailableError(f"What answers at {self.url} is not Broadsheet's API: check BROADSHEET_URL.")
        return reply

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """JSON in, JSON out. Query parameters that are None are left out."""
        reply = self.send(
            method,
            path,
            params={name: value for name, value in query.items() if value is not None},
            content=None if body is None else orjson.dumps(body),
            headers={"Content-Type": "application/json"},
        )
        return orjson.loads(reply.content) if reply.content else None
