"""Accounts and invitations."""

import asyncio

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.web.api import link
from services.web.visit import ROLES, Admin, Visit

router = APIRouter(prefix="/desk/people")

_INVITATIONS = "/v1/accounts/invitations"


@router.get("")
async def people(visit: Admin, q: str = "", cursor: str | None = None) -> Response:
    accounts, invitations = await asyncio.gather(
        visit.api.get("/v1/accounts", q=q, limit=50, cursor=cursor), visit.api.items(_INVITATIONS)
    )
    return visit.page("desk/people.html", accounts=accounts, invitations=invitations, roles=ROLES, q=q)


@router.post("/invite")
async def invite(visit: Admin) -> Response:
    return visit.page(
        "secret.html",
        headline="An invitation",
        advice=f"This link makes one {visit.text('role')}’s account. It lasts for a week.",
        secrets=await invitation_links(visit, visit.text("role"), 1),
        back="/desk/people",
    )


@router.post("/withdraw")
async def withdraw_invitation(visit: Admin) -> Response:
    await visit.api.call("DELETE", f"{_INVITATIONS}/{path_segment(visit.text('invitation'))}")
    return visit.back("The invitation is withdrawn.")


@router.post("/role")
async def set_role(visit: Admin) -> Response:
    account = await visit.api.call(
        "PATCH", f"/v1/accounts/{path_segment(visit.text('username'))}", visit.filled("role")
    )
    return visit.back(f"{account['username']} now has the role {account['role']}, and must sign in again.")


@router.post("/remove")
async def remove_account(visit: Admin) -> Response:
    await visit.api.call("DELETE", f"/v1/accounts/{path_segment(visit.text('username'))}")
    return visit.back("The account and all its data are deleted.")


async def invitation_links(visit: Visit, role: str, count: int, *, then: str | None = None) -> list[str]:
    made = [await visit.api.post(_INVITATIONS, {"role": role}) for _ in range(count)]
    return [visit.absolute(link("/join", invitation=each["code"], next=then)) for each in made]
