"""What every page handler is given: the user, an API client with their token, the form, and ways to respond."""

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
from services.web.api_client import ApiClient, ApiError, Json, optional
from services.web.state import SiteState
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


# A visitor whose token the profile service could not confirm. Other services check tokens themselves, so lists work.
UNCONFIRMED = SignedInUser("")


class PageContext:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: SiteState = request.app.state.site
        session = cookies.read(request, "session")
        self._token = session if session.isascii() and session.isprintable() else ""
        self._visitor = cookies.read(request, "visitor") or secrets.token_urlsafe()
        self.api: ApiClient = self.site.api_for(request).using(self._token)
        self.user: SignedInUser | None = None
        self.categories: list[Json] = []
        self.form = FormData()

    @property
    def csrf(self) -> str:
        """Made from a cookie that no other site can read, and so known only to our own pages."""
        return hashlib.sha256(f"csrf {self._token or self._visitor}".encode()).hexdigest()[:32]

    @property
    def wants_json(self) -> bool:
        """Whether the page's script sent the form, and will show the outcome itself."""
        return self.request.headers.get("accept") == "application/json"

    @property
    def api_if_unchanged(self) -> ApiClient:
        """For saving a form: the API refuses if someone else has changed the thing since the form was drawn."""
        return self.api.if_unchanged(self.field("version"))

    async def load(self) -> None:
        if self.request.method == "POST":
            self.form = await self.request.form()
        if self._token:
            self.user, self.categories = await asyncio.gather(
                optional(self._identify(), UNCONFIRMED), optional(self.api.items("/v1/categories"), [])
            )
        if self.request.method == "POST" and not hmac.compare_digest(self.field("csrf").encode(), self.csrf.encode()):
            raise ForbiddenError("This form has expired, or cookies are off. Reload the page and try again.")

    async def _identify(self) -> SignedInUser | None:
        sample_id = cookies.read(self.request, "sample")
        if sample := next((each for each in self.site.samples if each.id == sample_id), None):
            return SignedInUser(sample.name, is_sample=True)
        try:
            account = await self.api.get("/v1/sessions/current")
        except ApiError as error:
            if error.status in (401, 403, 404):
                return None
            raise
        return SignedInUser(account["username"], account["role"])

    async def optional_from_profile(self, call: Coroutine[Any, Any, Any], default: Any) -> Any:
        """An optional call to the profile service, skipped if that has already failed during this request."""
        if self.user is UNCONFIRMED:
            call.close()
            return default
        return await optional(call, default)

    def field(self, name: str) -> str:
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def field_values(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def field_lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.field(name).splitlines() if line.strip()]

    def filled_fields(self, *names: str) -> Json:
        """Those of the form's fields that are not blank, as they were typed: the API is what checks them."""
        return {name: value for name in names if (value := self.field(name).strip())}

    def prefixed_fields(self, prefix: str) -> dict[str, str]:
        """Fields such as `weight:Sports`, by the rest of their names."""
        return {name.removeprefix(prefix): self.field(name) for name in self.form if name.startswith(prefix)}

    def absolute_url(self, path: str) -> str:
        """A URL for use outside the site. It is on `public_url` if that is set, or else on this request's host."""
        scheme = "https" if cookies.is_https(self.request) else "http"
        return (self.site.settings.public_url or f"{scheme}://{self.request.headers['host']}") + path

    def render(self, template: str, /, status: int = 200, **variables: Any) -> Response:
        request, notice = self.request, cookies.read(self.request, "notice")
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        shared = {
            "request": request,
            "site": self.site,
            "user": self.user,
            "categories": self.categories,
            "csrf": self.csrf,
            "here": here,
            "notice": notice,
            "theme": cookies.read(request, "theme"),
        }
        response = HTMLResponse(TEMPLATES.get_template(template).render(shared | variables), status)
        if notice:
            cookies.write(request, response, "notice", "")
        if not cookies.read(request, "visitor"):
            cookies.write(request, response, "visitor", self._visitor)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """Send the visitor to a page of this site, and never to another site."""
        path = path if _OWN_PATH.fullmatch(path) else "/"
        response = JSONResponse({"go": path}) if self.wants_json else RedirectResponse(path, 303)
        if notice:
            cookies.write(
                self.request, response, "notice", shorten(notice, _LONGEST_NOTICE, placeholder="…"), seconds=60
            )
        return response

    def redirect_back(self, notice: str = "") -> Response:
        """Redirect to the page that the form was on."""
        return self.redirect(self.field("back"), notice)


def _requiring(role: str | None) -> Callable[[Request], Awaitable[PageContext]]:
    async def begin(request: Request) -> PageContext:
        context = request.state.context = PageContext(request)
        await context.load()
        if role and not context.user:
            raise UnauthorizedError("Sign in to go on.")
        if role and context.user and not context.user.is_at_least(role):
            if context.user is UNCONFIRMED:
                raise UnavailableError("The desk is closed until the profile service answers. Try again in a moment.")
            raise ForbiddenError(f"This page is for {role}s. An admin can change your role.")
        return context

    return begin


PublicContext = Annotated[PageContext, Depends(_requiring(None))]
ReaderContext = Annotated[PageContext, Depends(_requiring("reader"))]
EditorContext = Annotated[PageContext, Depends(_requiring("editor"))]
AdminContext = Annotated[PageContext, Depends(_requiring("admin"))]


def download(content: bytes, name: str, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'})
