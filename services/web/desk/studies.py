"""Running a study: making it, inviting people, and its report."""

import asyncio
from codecs import BOM_UTF8
from typing import Annotated

from fastapi import APIRouter, Form, Response
from more_itertools import chunked

from services.common.text.urls import path_segment
from services.web.api_client import link, optional
from services.web.desk.people import invitation_links
from services.web.page_context import AdminContext, EditorContext, PageContext, download

router = APIRouter(prefix="/desk/studies")

_READERS_PER_REQUEST = 100


@router.get("")
async def studies(context: EditorContext) -> Response:
    return context.render("desk/studies.html", studies=await context.api.items("/v1/studies"))


@router.post("")
async def make_study(context: EditorContext) -> Response:
    study = await context.api.post(
        "/v1/studies", context.filled_fields("name") | {"filters": context.filled_fields("max_age_hours")}
    )
    return context.redirect(
        f"/desk/studies/{path_segment(study['id'])}", f"The study is made, on {study['articles']:,} articles."
    )


@router.get("/{study}")
async def study_page(context: EditorContext, study: str) -> Response:
    path = _path(study)
    found, report, participants, placements = await asyncio.gather(
        context.api.get(path),
        context.api.get(f"{path}/report"),
        context.api.items(f"{path}/participants"),
        context.api.items("/v1/placements"),
    )
    return context.render(
        "desk/study.html",
        study=found,
        report=report,
        participants=participants,
        placements={each["name"]: each["version"] for each in placements},
        usernames=await optional(_usernames(context, [each["reader"] for each in participants]), {}),
        address=context.absolute_url(_participants_page(study, found["invitation"])),
    )


@router.post("/{study}/invite")
async def invite_newcomers(context: AdminContext, study: str, count: Annotated[int, Form(ge=1, le=100)]) -> Response:
    then = _participants_page(study, (await context.api.get(_path(study)))["invitation"])
    return context.render(
        "secret.html",
        headline="Links for new participants",
        advice="Each makes one account and leads into the study. They last for a week.",
        secrets=await invitation_links(context, "reader", count, then=then),
        back=f"/desk/studies/{path_segment(study)}",
    )


@router.post("/{study}/open")
async def open_or_close(context: EditorContext, study: str) -> Response:
    await context.api_if_unchanged.call("PATCH", _path(study), context.filled_fields("open"))
    return context.redirect_back()


@router.post("/{study}/apply")
async def apply_best_alpha(context: EditorContext, study: str) -> Response:
    api = context.api.if_unchanged(context.field(f"version:{context.field('placement')}"))
    placement = await api.post(f"{_path(study)}/apply", context.filled_fields("placement"))
    return context.redirect_back(f"The placement {placement['name']} now blends at α = {placement['alpha']:g}.")


@router.get("/{study}/rows.csv")
async def export_rows(context: EditorContext, study: str) -> Response:
    rows = await context.api.send("GET", f"{_path(study)}/rows.csv")
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    return download(BOM_UTF8 + rows, "study-rows.csv", "text/csv")


@router.post("/{study}/remove")
async def remove_study(context: EditorContext, study: str) -> Response:
    await context.api_if_unchanged.call("DELETE", _path(study))
    return context.redirect("/desk/studies", "The study and its ratings are deleted.")


async def _usernames(context: PageContext, readers: list[str]) -> dict[str, str]:
    """Usernames by reader id. The API gives them only to an admin."""
    found = [await context.api.items("/v1/accounts", readers=batch) for batch in chunked(readers, _READERS_PER_REQUEST)]
    return {account["reader"]: account["username"] for accounts in found for account in accounts}


def _path(study: str) -> str:
    return f"/v1/studies/{path_segment(study)}"


def _participants_page(study: str, invitation: str) -> str:
    return link(f"/studies/{path_segment(study)}", invitation=invitation)
