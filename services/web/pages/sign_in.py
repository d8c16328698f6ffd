"""Signing in, joining and signing out, and borrowing one of the demo's readers."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from services.common import clock
from services.common.errors import ForbiddenError, NotFoundError
from services.web import cookies
from services.web.api import ApiError, Json, optional
from services.web.visit import Anyone, Visit

router = APIRouter()

Next = Annotated[str, Query(alias="next")]


@router.get("/sign-in")
async def sign_in_page(visit: Anyone, then: Next = "") -> Response:
    return visit.page("sign_in.html", door=await _door(visit), then=then)


@router.post("/sign-in")
async def sign_in(visit: Anyone) -> Response:
    session = await _admit(visit, "/v1/sessions", {})
    return signed_in(visit, visit.go(visit.text("next")), session)


@router.get("/join")
async def join_page(visit: Anyone, invitation: str = "", then: Next = "") -> Response:
    return visit.page("join.html", door=await _door(visit), invitation=invitation, then=then)


@router.post("/join")
async def join(visit: Anyone) -> Response:
    session = await _admit(visit, "/v1/accounts", visit.filled("invitation"))
    has_news = await optional(visit.api.using(session["token"]).items("/v1/articles", limit=1), [])
    first_page = "/desk/start" if session["account"]["role"] == "admin" and not has_news else "/welcome"
    return signed_in(visit, visit.go(visit.text("next") or first_page), session)


@router.post("/sign-out")
async def sign_out(visit: Anyone) -> Response:
    if visit.account and not visit.account.is_sample:
        # The cookie goes even if the token cannot be ended just now.
        await visit.from_profile(visit.api.call("DELETE", "/v1/sessions/current"), None)
    return signed_out(visit, visit.go("/sign-in"))


@router.post("/sample")
async def borrow_sample_reader(visit: Anyone) -> Response:
    """Each visitor gets a copy, as a guest, so that nobody spoils the demo for the next."""
    sample = next((each for each in visit.site.samples if each.id == visit.text("reader")), None)
    if not sample:
        raise NotFoundError("There is no such sample reader.")
    guest = await visit.site.doorman_for(visit.request).post("/v1/guests")
    api = visit.api.using(guest["token"])
    await api.call("PUT", "/v1/readers/me/profile", {"categories": sample.categories})
    await api.post("/v1/events", {"events": [{"id": read, "type": "read", "article": read} for read in sample.read]})
    return signed_in(visit, visit.go(visit.text("next")), guest, sample=sample.id)


@router.post("/theme")
async def choose_theme(visit: Anyone) -> Response:
    response = visit.back()
    theme = visit.text("theme")
    cookies.write(
        visit.request, response, "theme", theme if theme in ("light", "dark") else "", seconds=365 * clock.DAY
    )
    return response


def signed_in(visit: Visit, response: Response, session: Json, *, sample: str = "") -> Response:
    seconds = datetime.fromisoformat(session["expires_at"]).timestamp() - clock.now()
    cookies.write(visit.request, response, "session", session["token"], seconds=seconds)
    cookies.write(visit.request, response, "sample", sample, seconds=seconds)
    return response


def signed_out(visit: Visit, response: Response) -> Response:
    cookies.write(visit.request, response, "session", "")
    cookies.write(visit.request, response, "sample", "")
    # Or the back button would show their pages to the next person at this browser.
    response.headers["Clear-Site-Data"] = '"cache"'
    return response


async def _door(visit: Visit) -> Json:
    return dict(await visit.site.doorman_for(visit.request).get("/v1/accounts/status"))


async def _admit(visit: Visit, path: str, extras: Json) -> Json:
    credentials = {"username": visit.text("username").strip(), "password": visit.text("password")}
    try:
        return dict(await visit.site.doorman_for(visit.request).post(path, credentials | extras))
    except ApiError as error:
        # Anywhere else, a 401 sends the visitor here.
        raise (ForbiddenError(str(error)) if error.status == 401 else error) from None
