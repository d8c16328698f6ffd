"""The articles that a reader has saved or read."""

from fastapi import APIRouter, Response

from services.web.page_context import PageContext, ReaderContext
from services.web.pages.feedback import marks_on
from services.web.pages.ranked_lists import PAGE_SIZE

router = APIRouter()


@router.get("/saved")
async def saved(context: ReaderContext, cursor: str | None = None) -> Response:
    return await _history(context, "saved", cursor)


@router.get("/history")
async def history(context: ReaderContext, cursor: str | None = None) -> Response:
    return await _history(context, "read", cursor)


async def _history(context: PageContext, kind: str, cursor: str | None) -> Response:
    stories = await context.api.get("/v1/readers/me/history", kind=kind, limit=PAGE_SIZE, cursor=cursor)
    return context.render("history.html", kind=kind, stories=stories, marks=await marks_on(context, stories["items"]))
