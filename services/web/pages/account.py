"""A reader's own account and data."""

from fastapi import APIRouter, Request, Response

from services.common.errors import BroadsheetError, InvalidError
from services.common.http.problems import problem
from services.web.api import link, optional
from services.web.pages.sign_in import signed_in, signed_out
from services.web.visit import Reader, download

router = APIRouter()


@router.get("/account")
async def account(visit: Reader) -> Response:
    return visit.page("account.html", studies=await optional(visit.api.items("/v1/participations"), []))


@router.post("/account/password")
async def change_password(visit: Reader) -> Response:
    passwords = {name: visit.text(name) for name in ("current_password", "password")}
    session = await visit.api.call("PUT", "/v1/sessions/current/password", passwords)
    return signed_in(visit, visit.go("/account", "Your password is changed."), session)


@router.post("/account/atom")
async def make_atom_address(visit: Reader) -> Response:
    await visit.api.call("DELETE", "/v1/readers/me/feed-token")
    feed = await visit.api.post("/v1/readers/me/feed-token")
    return visit.page(
        "secret.html",
        headline="Your private feed",
        advice="Paste this address into any feed reader. Whoever has it can see your list.",
        secrets=[visit.absolute(link("/atom", token=feed["token"]))],
        back="/account",
    )


@router.get("/atom")
async def atom_feed(request: Request) -> Response:
    """The API's, which a feed reader cannot reach at this address when the site runs apart."""
    api = request.app.state.site.api_for(request)
    try:
        feed = await api.send("GET", f"/v1/atom?{request.query_params}")
    except BroadsheetError as error:
        return problem(error.status, str(error))
    return Response(feed, media_type="application/atom+xml", headers={"X-Robots-Tag": "noindex"})


@router.get("/account/data")
async def export_data(visit: Reader) -> Response:
    return download(await visit.api.send("GET", "/v1/readers/me/data"), "my-data.json", "application/json")


@router.post("/account/delete")
async def delete_data(visit: Reader) -> Response:
    if not visit.text("sure"):
        raise InvalidError("Tick the box to confirm.")
    await visit.api.call("DELETE", "/v1/readers/me/data")
    return signed_out(visit, visit.go("/sign-in", "Your account and all your data are deleted."))
