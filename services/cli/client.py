"""How commands talk to the running server."""

from typing import Any

import httpx
import orjson

from services.cli import registry
from services.common.errors import BroadsheetError, UnauthorizedError, UnavailableError
from services.common.settings import Settings, load


class RefusedError(BroadsheetError):
    """The server's own error reply. `faults` has a `field` and a `message` for each invalid value."""

    def __init__(self, reply: httpx.Response) -> None:
        ours = reply.headers.get("content-type") == "application/problem+json"
        problem = reply.json() if ours else {}
        super().__init__(problem.get("detail", f"{reply.url} answered {reply.status_code} {reply.reason_phrase}."))
        self.status = reply.status_code
        self.faults: list[dict[str, str]] = problem.get("errors", [])


class Client:
    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or load(Settings)
        self.url = settings.url
        self.key = settings.admin_key.get_secret_value() if settings.admin_key else registry.key_of(self.url)
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
            # No limit on the reply, since an import waits for as long as the server makes progress.
            timeout=httpx.Timeout(None, connect=5),
            trust_env=not registry.is_local(self.url),
        )

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise UnavailableError(
                f"No Broadsheet answers at {self.url}: start one with `broadsheet serve`, or set BROADSHEET_URL."
            ) from error
        if reply.status_code == 401:
            raise UnauthorizedError(f"Set BROADSHEET_ADMIN_KEY to the admin key of the server at {self.url}.")
        if not reply.is_success:
            raise RefusedError(reply)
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
