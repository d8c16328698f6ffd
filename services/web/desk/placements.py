"""Placements, their A/B tests and their click rates."""

import asyncio

from fastapi import APIRouter, Response

from services.common.errors import ConflictError
from services.common.text.urls import path_segment
from services.web.api import Json, optional
from services.web.visit import Editor, Visit

router = APIRouter(prefix="/desk/placements")

STRATEGIES = ("learned", "hybrid", "personal", "popular", "latest", "tree", "related")
FILTERS = ("category", "section", "tag", "source", "language", "feed")
CAPS = ("source", "category", "section")


@router.get("")
async def placements(visit: Editor) -> Response:
    every, rates = await asyncio.gather(
        visit.api.items("/v1/placements"), optional(visit.api.items("/v1/attribution"), [])
    )
    return visit.page("desk/placements.html", placements=every, rates=rates)


@router.post("")
async def add_placement(visit: Editor) -> Response:
    name = "-".join(visit.text("name").lower().split())
    if any(each["name"] == name for each in await visit.api.items("/v1/placements")):
        raise ConflictError(f"There is a placement named {name} already.")
    await visit.api.call("PUT", f"/v1/placements/{path_segment(name)}", {"title": visit.text("name").strip()})
    return visit.go(f"/desk/placements/{path_segment(name)}")


@router.get("/{name}")
async def placement_page(visit: Editor, name: str) -> Response:
    placement, rates = await asyncio.gather(
        visit.api.get(f"/v1/placements/{path_segment(name)}"),
        optional(visit.api.items("/v1/attribution", placement=name), []),
    )
    has_article = name == "related" or not placement["built_in"]
    strategies = [each for each in STRATEGIES if has_article or each != "related"]
    return visit.page(
        "desk/placement.html", placement=placement, rates=rates, strategies=strategies, filters=FILTERS, caps=CAPS
    )


@router.post("/{name}")
async def change_placement(visit: Editor, name: str) -> Response:
    path = f"/v1/placements/{path_segment(name)}"
    # The API has filters that the form does not show, and saving must not drop them.
    filters = (await visit.api.get(path))["filters"] | {kind: visit.lines(kind) for kind in FILTERS}
    filters |= {kind: visit.text(kind).strip() or None for kind in ("max_age_hours", "restricted", "has_image")}
    placement = visit.filled("title", "strategy", "alpha", "limit") | {
        "filters": filters,
        "caps": _given(visit.prefixed("cap:")),
        "experiment": _experiment(visit),
    }
    await visit.api.call("PUT", path, placement)
    return visit.back("The placement is saved, and is being served.")


@router.post("/{name}/remove")
async def remove_placement(visit: Editor, name: str) -> Response:
    await visit.api.call("DELETE", f"/v1/placements/{path_segment(name)}")
    return visit.go("/desk/placements", "Done.")


def _experiment(visit: Visit) -> Json | None:
    fields = ("name", "weight", "strategy", "alpha")
    rows = zip(*(visit.texts(f"variant:{field}") for field in fields), strict=False)
    variants = [_given(dict(zip(fields, row, strict=True))) for row in rows if row[0].strip()]
    name = visit.text("experiment").strip()
    return {"name": name, "variants": variants} if name else None


def _given(fields: dict[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in fields.items() if value.strip()}
