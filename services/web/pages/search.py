"""The search page."""

from typing import Literal

from fastapi import APIRouter, Response

from services.web.page_context import ReaderContext
from services.web.pages.feedback import marks_on
from services.web.pages.ranked_lists import PAGE_SIZE

router = APIRouter()


@router.get("/search")
async def search(
    context: ReaderContext,
    q: str = "",
    category: str = "",
    source: str = "",
    section: str = "",
    tag: str = "",
    sort: Literal["relevance", "newest"] = "relevance",
    cursor: str | None = None,
) -> Response:
    asked = {"q": q.strip(), "category": category, "source": source, "section": section, "tag": tag}
    if not any(asked.values()):
        return context.render("search.html", asked=asked | {"sort": sort}, found=None)
    found = await context.api.get("/v1/search", **asked, sort=sort, limit=PAGE_SIZE, cursor=cursor)
    marks = await marks_on(context, found["items"])
    return context.render("search.html", asked=asked | {"sort": sort}, found=found, marks=marks)
