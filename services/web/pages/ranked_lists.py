"""The ranked pages: the front page, sections, most read, most talked about, latest and the blend."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from services.common.text.urls import path_segment
from services.web.api_client import Json, optional
from services.web.page_context import PageContext, ReaderContext
from services.web.pages.feedback import marks_on
from services.web.pages.interests import profile_of

router = APIRouter()

PAGE_SIZE = 24
# A lead, and full rows of three, four and four columns.
FRONT_PAGE_SIZE = 1 + 6 + 8 + 8
SIDEBAR_SIZE = 5
BLEND_SIZE = 12
PAPERS_ALPHA = 0.3
NO_LIST: Json = {"id": None, "items": []}


async def ranked(context: PageContext, **query: object) -> Json:
    return dict(await context.api.get("/v1/recommendations", **query))


@router.get("/")
async def front_page(context: ReaderContext, cursor: str | None = None) -> Response:
    stories, popular, most_read, latest, profile = await asyncio.gather(
        ranked(context, placement="for-you", limit=PAGE_SIZE if cursor else FRONT_PAGE_SIZE, cursor=cursor),
        optional(ranked(context, placement="most-talked-about", limit=SIDEBAR_SIZE), NO_LIST),
        optional(ranked(context, placement="most-read", limit=SIDEBAR_SIZE), NO_LIST),
        optional(ranked(context, placement="latest", limit=FRONT_PAGE_SIZE + SIDEBAR_SIZE), NO_LIST),
        context.optional_from_profile(profile_of(context), None),
    )
    on_page = {item["story"] for item in stories["items"]}
    # Pictures make the columns beside the rail longer.
    room = SIDEBAR_SIZE + sum(bool(item["image"]) for item in stories["items"][:7]) - len(most_read["items"])
    latest = latest | {"items": [item for item in latest["items"] if item["story"] not in on_page][:room]}
    is_new = profile and not profile["categories"]
    return await _render_with_lead(
        context, "front.html", stories, cursor, popular=popular, most_read=most_read, latest=latest, is_new=is_new
    )


@router.get("/section")
async def section(context: ReaderContext, name: str, cursor: str | None = None) -> Response:
    stories = await ranked(context, placement="for-you", category=name, limit=PAGE_SIZE, cursor=cursor)
    return await _render_with_lead(context, "section.html", stories, cursor, name=name)


@router.get("/most-read")
async def most_read(context: ReaderContext, window: str | None = None) -> Response:
    stories = await ranked(context, placement="most-read", window=window, limit=PAGE_SIZE)
    return context.render("most_read.html", stories=stories, marks=await marks_on(context, stories["items"]))


@router.get("/talked-about")
async def talked_about(context: ReaderContext) -> Response:
    stories, trends = await asyncio.gather(
        ranked(context, placement="most-talked-about", limit=PAGE_SIZE),
        optional(context.api.items("/v1/trending", limit=2 * PAGE_SIZE), []),
    )
    marks = await marks_on(context, stories["items"])
    return context.render(
        "talked_about.html", stories=stories, marks=marks, trends={each["story"]: each for each in trends}
    )


@router.get("/latest")
async def latest(context: ReaderContext, cursor: str | None = None) -> Response:
    stories = await ranked(context, placement="latest", limit=PAGE_SIZE, cursor=cursor)
    return context.render("latest.html", stories=stories, marks=await marks_on(context, stories["items"]))


@router.get("/blend")
async def blend(context: ReaderContext, alpha: Annotated[float, Query(ge=0, le=1)] = PAPERS_ALPHA) -> Response:
    stories = await ranked(context, strategy="hybrid", alpha=alpha, limit=BLEND_SIZE)
    return context.render("blend.html", stories=stories, marks=await marks_on(context, stories["items"]), alpha=alpha)


async def _render_with_lead(
    context: PageContext, template: str, stories: Json, cursor: str | None, **variables: Any
) -> Response:
    """Render a page whose first item is shown as the lead story."""
    items = stories["items"]
    marks, opening = await asyncio.gather(marks_on(context, items), _opening(context, items[0] if items else None))
    return context.render(template, stories=stories, marks=marks, opening=opening, cursor=cursor, **variables)


async def _opening(context: PageContext, lead: Json | None) -> list[str]:
    """A lead with no picture shows its first paragraphs instead."""
    if not lead or lead["image"]:
        return []
    article = await optional(context.api.get(f"/v1/articles/{path_segment(lead['id'])}"), {"body": ""})
    summary = lead["summary"].rstrip("…")
    paragraphs = (each for each in article["body"].split("\n\n") if len(each) > 80)
    return [each for each in paragraphs if each[:60] not in summary][:2]
