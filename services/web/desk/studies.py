"""Running a study: making it, inviting people, and its report."""

import asyncio
from codecs import BOM_UTF8
from typing import Annotated

from fastapi import APIRouter, Form, Response
from more_itertools import chunked

from services.common.text.urls import path_segment
from services.web.api import link, optional
from services.web.desk.people import invitation_links
from services.web.visit import Admin, Editor, Visit, download

router = APIRouter(prefix="/desk/studies")

_IN_ONE_ADDRESS = 100


@router.get("")
async def studies(visit: Editor) -> Response:
    return visit.page("desk/studies.html", studies=await visit.api.items("/v1/studies"))


@router.post("")
async def make_study(visit: Editor) -> Response:
    study = await visit.api.post("/v1/studies", visit.filled("name") | {"filters": visit.filled("max_age_hours")})
    return visit.go(
        f"/desk/studies/{path_segment(study['id'])}", f"The study is made, on {study['articles']:,} articles."
    )


@router.get("/{study}")
async def study_page(visit: Editor, study: str) -> Response:
    path = _path(study)
    found, report, participants, placements = await asyncio.gather(
        visit.api.get(path),
        visit.api.get(f"{path}/report"),
        visit.api.items(f"{path}/participants"),
        visit.api.items("/v1/placements"),
    )
    return visit.page(
        "desk/study.html",
        study=found,
        report=report,
        participants=participants,
        placements=[each["name"] for each in placements],
        usernames=await optional(_usernames(visit, [each["reader"] for each in participants]), {}),
        address=visit.absolute(_participants_page(study, found["invitation"])),
    )


@router.post("/{study}/invite")
async def invite_newcomers(visit: Admin, study: str, count: Annotated[int, Form(ge=1, le=100)]) -> Response:
    then = _participants_page(study, (await visit.api.get(_path(study)))["invitation"])
    return visit.page(
        "secret.html",
        headline="Links for new participants",
        advice="Each makes one account and leads into the study. They last for a week.",
        secrets=await invitation_links(visit, "reader", count, then=then),
        back=f"/desk/studies/{path_segment(study)}",
    )


@router.post("/{study}/open")
async def open_or_close(visit: Editor, study: str) -> Response:
    await visit.api.call("PATCH", _path(study), visit.filled("open"))
    return visit.back()


@router.post("/{study}/apply")
async def apply_best_alpha(visit: Editor, study: str) -> Response:
    placement = await visit.api.post(f"{_path(study)}/apply", visit.filled("placement"))
    return visit.back(f"The placement {placement['name']} now blends at α = {placement['alpha']:g}.")


@router.get("/{study}/rows.csv")
async def export_rows(visit: Editor, study: str) -> Response:
    rows = await visit.api.send("GET", f"{_path(study)}/rows.csv")
    # Without the mark, Excel takes UTF-8 for the local code page.
    return download(BOM_UTF8 + rows, "study-rows.csv", "text/csv")


@router.post("/{study}/remove")
async def remove_study(visit: Editor, study: str) -> Response:
    await visit.api.call("DELETE", _path(study))
    return visit.go("/desk/studies", "The study and its ratings are deleted.")


async def _usernames(visit: Visit, readers: list[str]) -> dict[str, str]:
    """Only an admin may see them."""
    found = [await visit.api.items("/v1/accounts", readers=batch) for batch in chunked(readers, _IN_ONE_ADDRESS)]
    return {account["reader"]: account["username"] for accounts in found for account in accounts}


def _path(study: str) -> str:
    return f"/v1/studies/{path_segment(study)}"


def _participants_page(study: str, invitation: str) -> str:
    return link(f"/studies/{path_segment(study)}", invitation=invitation)
