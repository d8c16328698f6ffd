"""One article, and what to read after it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from services.common.text.urls import path_segment
from services.web.api import Json, optional
from services.web.pages.news import NO_LIST, ranked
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
    found = await visit.api.get(f"/v1/articles/{path_segment(article_id)}")
    lists = await asyncio.gather(
        optional(ranked(visit, placement="related", article=found["id"], limit=_ROW), NO_LIST),
        optional(_neighbours(visit, found), NO_LIST),
        optional(ranked(visit, placement="for-you", article=found["id"], limit=2 * _ROW), NO_LIST),
    )
    # A browser that fetches a page ahead of time has not read it.
    if "sec-purpose" not in visit.request.headers:
        await visit.from_profile(report(visit, "read", [found["id"]], list_id=list_id), None)
    alike, neighbours, for_you = ([item | {"list_id": each["id"]} for item in each["items"]] for each in lists)
    related = (alike + _without(neighbours, alike))[:_ROW]
    onward = _without(for_you, related)[:_ROW]
    marks = await marks_on(visit, [found, *related, *onward])
    return visit.page("article.html", article=found, related=related, onward=onward, marks=marks, list_id=list_id)


async def _neighbours(visit: Visit, article: Json) -> Json:
    """Much news is the only story on its subject, so its section, or else its publisher, fills the row."""
    kind, words = ("section", "in") if article["section"] else ("source", "from")
    found = await ranked(visit, strategy="hybrid", article=article["id"], limit=_ROW, **{kind: article[kind]})
    return found | {"items": [item | {"reason": f"More {words} {article[kind]}"} for item in found["items"]]}


def _without(items: list[Json], shown: list[Json]) -> list[Json]:
    stories = {item["story"] for item in shown}
    return [item for item in items if item["story"] not in stories]
