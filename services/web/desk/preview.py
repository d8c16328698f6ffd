"""Previews the list that a given reader would get."""

import asyncio

from fastapi import APIRouter, Response

from services.ranking.strategies import REGISTRY
from services.web.api_client import optional
from services.web.page_context import EditorContext

router = APIRouter()


@router.get("/desk/preview")
async def preview(
    context: EditorContext, reader: str = "", placement: str = "for-you", strategy: str = "", alpha: str = ""
) -> Response:
    """Nothing here is reported as shown or read, so a preview leaves no trace on anyone's profile."""
    placements, accounts = await asyncio.gather(
        context.api.items("/v1/placements"), optional(context.api.items("/v1/accounts", q=reader.strip()), [])
    )
    by_name = {account["username"].casefold(): account["reader"] for account in accounts}
    asked = {"placement": placement, "strategy": strategy, "alpha": alpha}
    whose = by_name.get(reader.strip().casefold(), reader.strip())
    its_own = next((each["strategy"] for each in placements if each["name"] == placement), None)
    newest = await context.api.items("/v1/articles", limit=1) if (strategy or its_own) == "related" else []
    beside = newest[0] if newest else {}
    return context.render(
        "desk/preview.html",
        stories=await context.api.get("/v1/recommendations", reader=whose, article=beside.get("id"), **asked),
        beside=beside,
        asked=asked | {"reader": reader},
        placements=[each["name"] for each in placements],
        strategies=list(REGISTRY),
        names=[each["username"] for each in accounts] + [sample.id for sample in context.site.samples],
    )
