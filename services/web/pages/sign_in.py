"""Signing in, joining and signing out, trying one of the demo's readers, and choosing a theme."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from services.common import clock
from services.common.errors import ForbiddenError, NotFoundError
from services.web import cookies
from services.web.api_client import ApiError, Json, optional
from services.web.page_context import PageContext, PublicContext

router = APIRouter()

NextParam = Annotated[str, Query(alias="next")]


@router.get("/sign-in")
async def sign_in_page(context: PublicContext, then: NextParam = "") -> Response:
    return context.render("sign_in.html", account_status=await _account_status(context), then=then)


@router.post("/sign-in")
async def sign_in(context: PublicContext) -> Response:
    session = await _start_session(context, "/v1/sessions", {})
    return signed_in(context, context.redirect(context.field("next")), session)


@router.get("/join")
async def join_page(context: PublicContext, invitation: str = "", then: NextParam = "") -> Response:
    return context.render("join.html", account_status=await _account_status(context), invitation=invitation, then=then)


@router.post("/join")
async def join(context: PublicContext) -> Response:
    session = await _start_session(context, "/v1/accounts", context.filled_fields("invitation"))
    has_news = await optional(context.api.using(session["token"]).items("/v1/articles", limit=1), [])
    first_page = "/desk/start" if session["account"]["role"] == "admin" and not has_news else "/welcome"
    return signed_in(context, context.redirect(context.field("next") or first_page), session)


@router.post("/sign-out")
async def sign_out(context: PublicContext) -> Response:
    if context.user and not context.user.is_sample:
        # The cookie goes even if the token cannot be ended just now.
        await context.optional_from_profile(context.api.call("DELETE", "/v1/sessions/current"), None)
    return signed_out(context, context.redirect("/sign-in"))


@router.post("/sample")
async def try_sample_reader(context: PublicContext) -> Response:
    """Each visitor gets a copy, as a guest, so that nobody spoils the demo for the next."""
    sample = next((each for each in context.site.samples if each.id == context.field("reader")), None)
    if not sample:
        raise NotFoundError("There is no such sample reader.")
    guest = await context.site.sign_in_api_for(context.request).post("/v1/guests")
    api = context.api.using(guest["token"])
    await api.call("PUT", "/v1/readers/me/profile", {"categories": sample.categories})
    history = [{"id": read, "type": "read", "article": read} for read in sample.read]
    # The visitor has read none of these.
    await api.post("/v1/events", {"events": history}, count=False)
    return signed_in(context, context.redirect(context.field("next")), guest, sample=sample.id)


@router.post("/theme")
async def choose_theme(context: PublicContext) -> Response:
    response = context.redirect_back()
    theme = context.field("theme")
    cookies.write(
        context.request, response, "theme", theme if theme in ("light", "dark") else "", seconds=365 * clock.DAY
    )
    return response


def signed_in(context: PageContext, response: Response, session: Json, *, sample: str = "") -> Response:
    seconds = datetime.fromisoformat(session["expires_at"]).timestamp() - clock.now()
    cookies.write(context.request, response, "session", session["token"], seconds=seconds)
    cookies.write(context.request, response, "sample", sample, seconds=seconds)
    return response


def signed_out(context: PageContext, response: Response) -> Response:
    cookies.write(context.request, response, "session", "")
    cookies.write(context.request, response, "sample", "")
    # Otherwise the back button would show their pages to the next person at this browser.
    response.headers["Clear-Site-Data"] = '"cache"'
    return response


async def _account_status(context: PageContext) -> Json:
    return dict(await context.site.sign_in_api_for(context.request).get("/v1/accounts/status"))


async def _start_session(context: PageContext, path: str, extras: Json) -> Json:
    credentials = {"username": context.field("username").strip(), "password": context.field("password")}
    try:
        return dict(await context.site.sign_in_api_for(context.request).post(path, credentials | extras))
    except ApiError as error:
        # A 401 would redirect to the sign-in page and lose the message, so it becomes a 403.
        raise (ForbiddenError(str(error)) if error.status == 401 else error) from None
