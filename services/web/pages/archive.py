"""The pages that are not ranked: an article, search, feeds, and what the reader saved or read."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from services.common.errors import NotFoundError
from services.common.urls import segment
from services.web.api import optional
from services.web.pages.news import NO_LIST, PAGE, ranked
from services.web.pages.reactions import marks_on, report
from services.web.visit import Reader, Visit

router = APIRouter()

_ROW = 4


@router.get("/article")
async def article(
    visit: Reader,
    article_id: Annotated[str, Query(alias="id", min_length=1)],
    list_id: Annotated[str | None, Query(alias="list")] = None,
) -> Response:
    found, related, onward = await asyncio.gather(
        visit.api.get(f"/v1/articles/{segment(article_id)}"),
        optional(visit.api.items("/v1/related", article=article_id, limit=_ROW), []),
        optional(ranked(visit, placement="for-you", article=article_id, limit=2 * _ROW), NO_LIST),
    )
    # A browser that fetches a page ahead of time has not read it.
    if "sec-purpose" not in visit.request.headers:
        await optional(report(visit, "read", [found["id"]], list_id=list_id), None)
    shown = {item["story"] for item in related}
    onward = onward | {"items": [item for item in onward["items"] if item["story"] not in shown][:_ROW]}
    marks = await marks_on(visit, [found, *related, *onward["items"]])
    return visit.page("article.html", article=found, related=related, onward=onward, marks=marks, list_id=list_id)


@router.get("/search")
async def search(
    visit: Reader,
    q: str = "",
    source: str = "",
    section: str = "",
    tag: str = "",
    sort: Literal["relevance", "newest"] = "relevance",
    cursor: str | None = None,
) -> Response:
    asked = {"q": q.strip(), "source": source, "section": section, "tag": tag}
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
