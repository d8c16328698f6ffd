"""Watching the news go out: what is trending, and what a given reader would get."""

import asyncio

from fastapi import APIRouter, Response

from services.web.api import optional
from services.web.desk.placements import STRATEGIES
from services.web.visit import Editor

router = APIRouter()


@router.get("/desk")
async def trending(visit: Editor, window: str = "24h", category: str = "") -> Response:
    trends, failing, sources = await asyncio.gather(
        visit.api.get("/v1/trending", window=window, category=category, limit=20),
        optional(visit.api.items("/v1/feeds", status=("failing", "gone")), []),
        optional(visit.api.items("/v1/sources"), []),
    )
    return visit.page(
        "desk/trending.html", trends=trends, window=window, category=category, failing=failing, sources=sources
    )


@router.get("/desk/preview")
async def preview(
    visit: Editor, reader: str = "", placement: str = "for-you", strategy: str = "", alpha: str = ""
) -> Response:
    """Nothing here is reported as shown or read, so a preview leaves no trace on anyone's profile."""
    placements, accounts = await asyncio.gather(
        visit.api.items("/v1/placements"), optional(visit.api.items("/v1/accounts", q=reader.strip()), [])
    )
    by_name = {account["username"].casefold(): account["reader"] for account in accounts}
    asked = {"placement": placement, "strategy": strategy, "alpha": alpha}
    whose = by_name.get(reader.strip().casefold(), reader.strip())
    its_own = next((each["strategy"] for each in placements if each["name"] == placement), None)
    newest = await visit.api.items("/v1/articles", limit=1) if (strategy or its_own) == "related" else []
    beside = newest[0] if newest else {}
    return visit.page(
        "desk/preview.html",
        stories=await visit.api.get("/v1/recommendations", reader=whose, article=beside.get("id"), **asked),
        beside=beside,
        asked=asked | {"reader": reader},
        placements=[each["name"] for each in placements],
        strategies=STRATEGIES,
        names=[each["username"] for each in accounts] + [sample.id for sample in visit.site.samples],
    )
