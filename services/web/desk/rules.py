"""Pins, boosts, buries and blocks."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Response

from services.common import clock
from services.common.text.urls import path_segment
from services.web.page_context import EditorContext

router = APIRouter(prefix="/desk/rules")

_DONE = {"pin": "Pinned", "boost": "Boosted", "bury": "Buried", "block": "Blocked"}


@router.get("")
async def rules(context: EditorContext, q: str = "") -> Response:
    in_force, placements, found = await asyncio.gather(
        context.api.items("/v1/rules"),
        context.api.items("/v1/placements"),
        context.api.items("/v1/search", q=q, limit=8) if q.strip() else context.api.items("/v1/articles", limit=4),
    )
    names = [each["name"] for each in placements]
    return context.render("desk/rules.html", rules=in_force, placements=names, q=q, found=found)


@router.post("")
async def add_rule(context: EditorContext, hours: Annotated[int | None, Form(ge=1, le=100_000)] = None) -> Response:
    rule = context.filled_fields("action", "kind", "target", "placement", "position", "note")
    if rule.get("action") == "pin":
        rule.setdefault("placement", "for-you")
    if hours:
        rule["expires_at"] = clock.iso(clock.now() + hours * clock.HOUR)
    made = await context.api.if_new().post("/v1/rules", rule)
    warning = "" if made["matches"] else " It covers no recent article: check the spelling."
    return context.redirect_back(f"{_DONE[made['action']]} “{made['title'] or made['target']}”.{warning}")


@router.post("/{rule}/remove")
async def remove_rule(context: EditorContext, rule: str) -> Response:
    await context.api_if_unchanged.call("DELETE", f"/v1/rules/{path_segment(rule)}")
    return context.redirect_back("The rule has ended.")
