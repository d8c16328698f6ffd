"""Keys for the API."""

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.visit import Admin

router = APIRouter(prefix="/desk/keys")


@router.get("")
async def keys(visit: Admin) -> Response:
    return visit.page("desk/keys.html", keys=await visit.api.items("/v1/keys"))


@router.post("")
async def make_key(visit: Admin) -> Response:
    key = await visit.api.post("/v1/keys", visit.filled("name", "kind") | {"scopes": visit.texts("scope")})
    advice = "It may go in a web page." if key["kind"] == "publishable" else "Keep it on a server, and out of pages."
    return visit.page(
        "secret.html", headline=f"The key for {key['name']}", advice=advice, secrets=[key["key"]], back="/desk/keys"
    )


@router.post("/{key}/revoke")
async def revoke_key(visit: Admin, key: str) -> Response:
    await visit.api.call("DELETE", f"/v1/keys/{path_segment(key)}")
    return visit.back("The key is revoked.")
