"""One article, and what to read after it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response

from services.common.text.urls import path_segment
from services.web.api_client import Json, optional
from services.web.page_context import PageContext, ReaderContext
from services.web.pages.feedback import marks_on, report_events
from services.web.pages.ranked_lists import NO_LIST, ranked

router = APIRouter()

_ROW_SIZE = 4


@router.get("/article")
async def article(
    context: ReaderContext,
    article_id: Annotated[str, Query(alias="id", min_length=1)],
    list_id: Annotated[str | None, Query(alias="list")] = None,
) -> Response:
    found = await context.api.get(f"/v1/articles/{path_segment(article_id)}")
    lists = await asyncio.gather(
        optional(ranked(context, placement="related", article=found["id"], limit=_ROW_SIZE), NO_LIST),
        optional(_same_section(context, found), NO_LIST),
        optional(ranked(context, placement="for-you", article=found["id"], limit=2 * _ROW_SIZE), NO_LIST),
    )
    # A browser that fetches a page ahead of time has not read it.
    if "sec-purpose" not in context.request.headers:
        await context.optional_from_profile(report_events(context, "read", [found["id"]], list_id=list_id), None)
    alike, same_section, for_you = ([item | {"list_id": each["id"]} for item in each["items"]] for each in lists)
    related = (alike + _without(same_section, alike))[:_ROW_SIZE]
    up_next = _without(for_you, related)[:_ROW_SIZE]
    marks = await marks_on(context, [found, *related, *up_next])
    return context.render("article.html", article=found, related=related, up_next=up_next, marks=marks, list_id=list_id)


async def _same_section(context: PageContext, article: Json) -> Json:
    """Many articles have no related story, so others from the same section, or else publisher, fill the row."""
    kind, words = ("section", "in") if article["section"] else ("source", "from")
    found = await ranked(context, strategy="hybrid", article=article["id"], limit=_ROW_SIZE, **{kind: article[kind]})
    return found | {"items": [item | {"reason": f"More {words} {article[kind]}"} for item in found["items"]]}


def _without(items: list[Json], shown: list[Json]) -> list[Json]:
    stories = {item["story"] for item in shown}
    return [item for item in items if item["story"] not in stories]
