"""One request: who is asking, the API as they may call it, and the ways to answer them."""

import asyncio
import hashlib
import hmac
import re
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from textwrap import shorten
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.datastructures import FormData

from services.common.errors import ForbiddenError, UnauthorizedError, UnavailableError
from services.web import cookies
from services.web.api import ApiError, Json, optional
from services.web.site import SiteState
from services.web.templating import TEMPLATES

ROLES = ("reader", "editor", "admin")
_LONGEST_NOTICE = 300
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@dataclass(frozen=True)
class SignedInUser:
    name: str
    role: str = "reader"
    is_sample: bool = False

    def is_at_least(self, role: str) -> bool:
        """For choosing what to offer. The API decides what is allowed."""
        return ROLES.index(self.role) >= ROLES.index(role)


# Has a token, but the profile service cannot say whose. The other services check it themselves, so the news goes on.
UNCONFIRMED = SignedInUser("")


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: SiteState = request.app.state.site
        session = cookies.read(request, "session")
        self._token = session if session.isascii() and session.isprintable() else ""
        self._visitor = cookies.read(request, "visitor") or secrets.token_urlsafe()
        self.api = self.site.api_for(request).using(self._token)
        self.account: SignedInUser | None = None
        self.sections: list[Json] = []
        self.form = FormData()

    @property
    def csrf(self) -> str:
        """Made from a cookie that no other site can read, and so known only to our own pages."""
        return hashlib.sha256(f"csrf {self._token or self._visitor}".encode()).hexdigest()[:32]

    @property
    def is_scripted(self) -> bool:
        """Whether the page's script sent the form, and will show the outcome itself."""
        return self.request.headers.get("accept") == "application/json"

    async def begin(self) -> None:
        if self.request.method == "POST":
            self.form = await self.request.form()
        if self._token:
            self.account, self.sections = await asyncio.gather(
                optional(self._identify(), UNCONFIRMED), optional(self.api.items("/v1/categories"), [])
            )
        if self.request.method == "POST" and not hmac.compare_digest(self.text("csrf").encode(), self.csrf.encode()):
            raise ForbiddenError("This form has expired, or cookies are off. Reload the page and try again.")

    async def _identify(self) -> SignedInUser | None:
        borrowed = cookies.read(self.request, "sample")
        if sample := next((each for each in self.site.samples if each.id == borrowed), None):
            return SignedInUser(sample.name, is_sample=True)
        try:
            account = await self.api.get("/v1/sessions/current")
        except ApiError as error:
            if error.status in (401, 403, 404):
                return None
            raise
        return SignedInUser(account["username"], account["role"])

    async def from_profile(self, call: Coroutine[Any, Any, Any], default: Any) -> Any:
        """An optional call to the profile service, which is not waited for twice in one visit."""
        if self.account is UNCONFIRMED:
            call.close()
            return default
        return await optional(call, default)

    def text(self, name: str) -> str:
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def texts(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def filled(self, *names: str) -> Json:
        """Those of the form's fields that are not blank, as they were typed: the API is what checks them."""
        return {name: value for name in names if (value := self.text(name).strip())}

    def prefixed(self, prefix: str) -> dict[str, str]:
        """Fields such as `weight:Sports`, by the rest of their names."""
        return {name.removeprefix(prefix): self.text(name) for name in self.form if name.startswith(prefix)}

    def absolute(self, path: str) -> str:
        """For a link that leaves the browser. Unless the operator says, the site is where this visitor found it."""
        scheme = "https" if cookies.is_https(self.request) else "http"
        return (self.site.settings.public_url or f"{scheme}://{self.request.headers['host']}") + path

    def page(self, template: str, /, status: int = 200, **context: Any) -> Response:
        request, notice = self.request, cookies.read(self.request, "notice")
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        chrome = {"visit": self, "here": here, "notice": notice, "theme": cookies.read(request, "theme")}
        response = HTMLResponse(TEMPLATES.get_template(template).render(chrome | context), status)
        if notice:
            cookies.write(request, response, "notice", "")
        if not cookies.read(request, "visitor"):
            cookies.write(request, response, "visitor", self._visitor)
        return response

    def go(self, path: str, notice: str = "") -> Response:
        """Send the visitor to a page of this site, and never to another site."""
        path = path if _OWN_PATH.fullmatch(path) else "/"
        response = JSONResponse({"go": path}) if self.is_scripted else RedirectResponse(path, 303)
        if notice:
            cookies.write(
                self.request, response, "notice", shorten(notice, _LONGEST_NOTICE, placeholder="…"), seconds=60
            )
        return response

    def back(self, notice: str = "") -> Response:
        """To the page that the form was on."""
        return self.go(self.text("back"), notice)


def _needing(role: str | None) -> Callable[[Request], Awaitable[Visit]]:
    async def begin(request: Request) -> Visit:
        visit = request.state.visit = Visit(request)
        await visit.begin()
        if role and not visit.account:
            raise UnauthorizedError("Sign in to go on.")
        if role and visit.account and not visit.account.is_at_least(role):
            if visit.account is UNCONFIRMED:
                raise UnavailableError("The desk is closed until the profile service answers. Try again in a moment.")
            raise ForbiddenError(f"This page is for {role}s. An admin can change your role.")
        return visit

    return begin


Anyone = Annotated[Visit, Depends(_needing(None))]
Reader = Annotated[Visit, Depends(_needing("reader"))]
Editor = Annotated[Visit, Depends(_needing("editor"))]
Admin = Annotated[Visit, Depends(_needing("admin"))]


def download(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
