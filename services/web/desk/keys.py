"""Making and revoking API keys."""

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.page_context import AdminContext

router = APIRouter(prefix="/desk/keys")


@router.get("")
async def keys(context: AdminContext) -> Response:
    return context.render("desk/keys.html", keys=await context.api.items("/v1/keys"))


@router.post("")
async def make_key(context: AdminContext) -> Response:
    key = await context.api.post(
        "/v1/keys", context.filled_fields("name", "kind") | {"scopes": context.field_values("scope")}
    )
    advice = "It may go in a web page." if key["kind"] == "publishable" else "Keep it on a server, and out of pages."
    return context.render(
        "secret.html", headline=f"The key for {key['name']}", advice=advice, secrets=[key["key"]], back="/desk/keys"
    )


@router.post("/{key}/revoke")
async def revoke_key(context: AdminContext, key: str) -> Response:
    await context.api.call("DELETE", f"/v1/keys/{path_segment(key)}")
    return context.redirect_back("The key is revoked.")
