"""Accounts and invitations."""

import asyncio

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.api_client import link
from services.web.page_context import ROLES, AdminContext, PageContext

router = APIRouter(prefix="/desk/people")

_INVITATIONS = "/v1/accounts/invitations"


@router.get("")
async def people(context: AdminContext, q: str = "", cursor: str | None = None) -> Response:
    accounts, invitations = await asyncio.gather(
        context.api.get("/v1/accounts", q=q, limit=50, cursor=cursor), context.api.items(_INVITATIONS)
    )
    return context.render("desk/people.html", accounts=accounts, invitations=invitations, roles=ROLES, q=q)


@router.post("/invite")
async def invite(context: AdminContext) -> Response:
    return context.render(
        "secret.html",
        headline="An invitation",
        advice=f"This link makes one {context.field('role')}’s account. It lasts for a week.",
        secrets=await invitation_links(context, context.field("role"), 1),
        back="/desk/people",
    )


@router.post("/withdraw")
async def withdraw_invitation(context: AdminContext) -> Response:
    await context.api.call("DELETE", f"{_INVITATIONS}/{path_segment(context.field('invitation'))}")
    return context.redirect_back("The invitation is withdrawn.")


@router.post("/role")
async def set_role(context: AdminContext) -> Response:
    account = await context.api_if_unchanged.call(
        "PATCH", f"/v1/accounts/{path_segment(context.field('username'))}", context.filled_fields("role")
    )
    return context.redirect_back(f"{account['username']} now has the role {account['role']}, and must sign in again.")


@router.post("/remove")
async def remove_account(context: AdminContext) -> Response:
    await context.api_if_unchanged.call("DELETE", f"/v1/accounts/{path_segment(context.field('username'))}")
    return context.redirect_back("The account and all its data are deleted.")


async def invitation_links(context: PageContext, role: str, count: int, *, then: str | None = None) -> list[str]:
    made = [await context.api.post(_INVITATIONS, {"role": role}) for _ in range(count)]
    return [context.absolute_url(link("/join", invitation=each["code"], next=then)) for each in made]
