"""A reader's own account and data."""

from fastapi import APIRouter, Request, Response

from services.common.errors import BroadsheetError, InvalidError
from services.common.http.problems import problem
from services.web.api_client import link, optional
from services.web.page_context import ReaderContext, download
from services.web.pages.sign_in import signed_in, signed_out

router = APIRouter()


@router.get("/account")
async def account(context: ReaderContext) -> Response:
    return context.render("account.html", studies=await optional(context.api.items("/v1/participations"), []))


@router.post("/account/password")
async def change_password(context: ReaderContext) -> Response:
    passwords = {name: context.field(name) for name in ("current_password", "password")}
    session = await context.api.call("PUT", "/v1/sessions/current/password", passwords)
    notice = "Your password is changed. If you had a private feed address, make a new one."
    return signed_in(context, context.redirect("/account", notice), session)


@router.post("/account/atom")
async def make_atom_address(context: ReaderContext) -> Response:
    await context.api.call("DELETE", "/v1/readers/me/feed-token")
    feed = await context.api.post("/v1/readers/me/feed-token")
    return context.render(
        "secret.html",
        headline="Your private feed",
        advice="Paste this address into any feed reader. Whoever has it can see your list.",
        secrets=[context.absolute_url(link("/atom", token=feed["token"]))],
        back="/account",
    )


@router.get("/atom")
async def atom_feed(request: Request) -> Response:
    """Proxies the API's Atom feed, since a site that runs as its own process has no API at its address."""
    api = request.app.state.site.api_for(request)
    try:
        feed = await api.send("GET", f"/v1/atom?{request.query_params}")
    except BroadsheetError as error:
        return problem(error.status, str(error))
    return Response(feed, media_type="application/atom+xml", headers={"X-Robots-Tag": "noindex"})


@router.get("/account/data")
async def export_data(context: ReaderContext) -> Response:
    return download(await context.api.send("GET", "/v1/readers/me/data"), "my-data.json", "application/json")


@router.post("/account/delete")
async def delete_data(context: ReaderContext) -> Response:
    if not context.field("sure"):
        raise InvalidError("Tick the box to confirm.")
    await context.api.call("DELETE", "/v1/readers/me/data")
    return signed_out(context, context.redirect("/sign-in", "Your account and all your data are deleted."))
