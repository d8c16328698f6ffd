"""Placements, their A/B tests and their click rates."""

import asyncio

from fastapi import APIRouter, Response

from services.common.text.urls import path_segment
from services.ranking.strategies import REGISTRY, chosen_strategy
from services.web.api_client import Json, optional
from services.web.page_context import EditorContext, PageContext

router = APIRouter(prefix="/desk/placements")

FILTERS = ("category", "section", "tag", "source", "language", "feed")
CAPS = ("source", "category", "section")


@router.get("")
async def placements(context: EditorContext) -> Response:
    every, rates = await asyncio.gather(
        context.api.items("/v1/placements"), optional(context.api.items("/v1/attribution"), [])
    )
    strategies = {each["name"]: chosen_strategy(each["strategy"], each["alpha"]) for each in every}
    return context.render("desk/placements.html", placements=every, rates=rates, strategies=strategies)


@router.post("")
async def add_placement(context: EditorContext) -> Response:
    name = "-".join(context.field("name").lower().split())
    await context.api.if_new().call(
        "PUT", f"/v1/placements/{path_segment(name)}", {"title": context.field("name").strip()}
    )
    return context.redirect(f"/desk/placements/{path_segment(name)}")


@router.get("/{name}")
async def placement_page(context: EditorContext, name: str) -> Response:
    placement, rates = await asyncio.gather(
        context.api.get(f"/v1/placements/{path_segment(name)}"),
        optional(context.api.items("/v1/attribution", placement=name), []),
    )
    has_article = name == "related" or not placement["built_in"]
    strategies = [each for each in REGISTRY if has_article or each != "related"]
    return context.render(
        "desk/placement.html", placement=placement, rates=rates, strategies=strategies, filters=FILTERS, caps=CAPS
    )


@router.post("/{name}")
async def change_placement(context: EditorContext, name: str) -> Response:
    path = f"/v1/placements/{path_segment(name)}"
    # The API has settings and filters that the form does not show, and saving must not drop them.
    stored = await context.api.get(path)
    filters = stored["filters"] | {kind: context.field_lines(kind) for kind in FILTERS}
    filters |= {kind: context.field(kind).strip() or None for kind in ("max_age_hours", "restricted", "has_image")}
    placement = context.filled_fields("title", "strategy", "alpha", "window", "chart", "limit") | {
        "window": stored["window"],
        "chart": stored["chart"],
        "filters": filters,
        "caps": _given(context.prefixed_fields("cap:")),
        "experiment": _experiment(context),
    }
    await context.api_if_unchanged.call("PUT", path, placement)
    return context.redirect_back("The placement is saved, and is being served.")


@router.post("/{name}/remove")
async def remove_placement(context: EditorContext, name: str) -> Response:
    await context.api_if_unchanged.call("DELETE", f"/v1/placements/{path_segment(name)}")
    return context.redirect("/desk/placements", "Done.")


def _experiment(context: PageContext) -> Json | None:
    fields = ("name", "weight", "strategy", "alpha")
    rows = zip(*(context.field_values(f"variant:{field}") for field in fields), strict=False)
    variants = [_given(dict(zip(fields, row, strict=True))) for row in rows if row[0].strip()]
    name = context.field("experiment").strip()
    return {"name": name, "variants": variants} if name else None


def _given(fields: dict[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in fields.items() if value.strip()}
