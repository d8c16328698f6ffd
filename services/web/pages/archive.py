"""The pages that are not ranked: search, feeds, and what the reader saved or read."""

from typing import Literal

from fastapi import APIRouter, Response

from services.common.errors import NotFoundError
from services.web.pages.news import PAGE
from services.web.pages.reactions import marks_on
from services.web.visit import Reader, Visit

router = APIRouter()


@router.get("/search")
async def search(
    visit: Reader,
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
        return visit.page("search.html", asked=asked | {"sort": sort}, found=None)
    found = await visit.api.get("/v1/search", **asked, sort=sort, limit=PAGE, cursor=cursor)
    marks = await marks_on(visit, found["items"])
    return visit.page("search.html", asked=asked | {"sort": sort}, found=found, marks=marks)


@router.get("/feeds")
async def feeds(visit: Reader, feed: str = "", folder: str = "", cursor: str | None = None) -> Response:
    every = [each | {"title": each["title"] or "Untitled feed"} for each in await visit.api.items("/v1/feeds/names")]
    title = folder or next((each["title"] for each in every if each["id"] == feed), "")
    if feed and not title:
        raise NotFoundError("There is no such feed; it may have been removed.")
    stories = await visit.api.get("/v1/articles", feed=feed, folder=folder, limit=PAGE, cursor=cursor)
    marks = await marks_on(visit, stories["items"])
    return visit.page("feeds.html", feeds=every, feed=feed, folder=folder, title=title, stories=stories, marks=marks)


@router.get("/saved")
async def saved(visit: Reader, cursor: str | None = None) -> Response:
    return await _history(visit, "saved", cursor)


@router.get("/history")
async def history(visit: Reader, cursor: str | None = None) -> Response:
    return await _history(visit, "read", cursor)


async def _history(visit: Visit, kind: str, cursor: str | None) -> Response:
    stories = await visit.api.get("/v1/readers/me/history", kind=kind, limit=PAGE, cursor=cursor)
    return visit.page("history.html", kind=kind, stories=stories, marks=await marks_on(visit, stories["items"]))
