"""Articles by feed and folder, newest first, as in a plain feed reader."""

from fastapi import APIRouter, Response

from services.common.errors import NotFoundError
from services.web.page_context import ReaderContext
from services.web.pages.feedback import marks_on
from services.web.pages.ranked_lists import PAGE_SIZE

router = APIRouter()


@router.get("/feeds")
async def feeds(context: ReaderContext, feed: str = "", folder: str = "", cursor: str | None = None) -> Response:
    every = [each | {"title": each["title"] or "Untitled feed"} for each in await context.api.items("/v1/feeds/names")]
    title = folder or next((each["title"] for each in every if each["id"] == feed), "")
    if feed and not title:
        raise NotFoundError("There is no such feed; it may have been removed.")
    stories = await context.api.get("/v1/articles", feed=feed, folder=folder, limit=PAGE_SIZE, cursor=cursor)
    marks = await marks_on(context, stories["items"])
    return context.render(
        "feeds.html", feeds=every, feed=feed, folder=folder, title=title, stories=stories, marks=marks
    )
