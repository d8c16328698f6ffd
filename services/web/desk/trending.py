"""The desk's first page: trending stories, and warnings about failing feeds and sources."""

import asyncio

from fastapi import APIRouter, Response

from services.web.api_client import optional
from services.web.page_context import EditorContext

router = APIRouter()


@router.get("/desk")
async def trending(context: EditorContext, window: str = "24h", category: str = "") -> Response:
    trends, failing, sources = await asyncio.gather(
        context.api.get("/v1/trending", window=window, category=category, limit=20),
        optional(context.api.items("/v1/feeds", status=("failing", "gone")), []),
        optional(context.api.items("/v1/sources"), []),
    )
    return context.render(
        "desk/trending.html", trends=trends, window=window, category=category, failing=failing, sources=sources
    )
