"""The ranked pages: the front page, sections, charts and the blend."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from services.common.text.urls import path_segment
from services.web.api import Json, optional
from services.web.pages.interests import profile_of
from services.web.pages.reactions import marks_on
from services.web.visit import Reader, Visit

router = APIRouter()

PAGE = 24
# A lead, and full rows of three, four and four columns.
FRONT_PAGE = 1 + 6 + 8 + 8
RAIL = 5
BLEND = 12
PAPERS_ALPHA = 0.3
NO_LIST: Json = {"id": None, "items": []}


async def ranked(visit: Visit, **query: object) -> Json:
    return dict(await visit.api.get("/v1/recommendations", **query))


@router.get("/")
async def front_page(visit: Reader, cursor: str | None = None) -> Response:
    stories, talk, latest, profile = await asyncio.gather(
        ranked(visit, placement="for-you", limit=PAGE if cursor else FRONT_PAGE, cursor=cursor),
        optional(ranked(visit, placement="most-talked-about", limit=RAIL), NO_LIST),
        optional(ranked(visit, placement="latest", limit=FRONT_PAGE + RAIL), NO_LIST),
        visit.from_profile(profile_of(visit), None),
    )
    on_page = {item["story"] for item in stories["items"]}
    # Pictures make the columns beside the rail longer.
    room = RAIL + sum(bool(item["image"]) for item in stories["items"][:7])
    latest = latest | {"items": [item for item in latest["items"] if item["story"] not in on_page][:room]}
    talk = _talked_about(talk)
    is_new = profile and not profile["categories"]
    return await _broadsheet(visit, "front.html", stories, cursor, talk=talk, latest=latest, is_new=is_new)


@router.get("/section")
async def section(visit: Reader, name: str, cursor: str | None = None) -> Response:
    stories = await ranked(visit, placement="for-you", category=name, limit=PAGE, cursor=cursor)
    return await _broadsheet(visit, "section.html", stories, cursor, name=name)


@router.get("/talked-about")
async def talked_about(visit: Reader) -> Response:
    stories, trends = await asyncio.gather(
        ranked(visit, placement="most-talked-about", limit=PAGE),
        optional(visit.api.items("/v1/trending", limit=2 * PAGE), []),
    )
    stories = _talked_about(stories)
    marks = await marks_on(visit, stories["items"])
    return visit.page("talk.html", stories=stories, marks=marks, trends={each["story"]: each for each in trends})


@router.get("/latest")
async def latest(visit: Reader, cursor: str | None = None) -> Response:
    stories = await ranked(visit, placement="latest", limit=PAGE, cursor=cursor)
    return visit.page("latest.html", stories=stories, marks=await marks_on(visit, stories["items"]))


@router.get("/blend")
async def blend(visit: Reader, alpha: Annotated[float, Query(ge=0, le=1)] = PAPERS_ALPHA) -> Response:
    stories = await ranked(visit, strategy="hybrid", alpha=alpha, limit=BLEND)
    return visit.page("blend.html", stories=stories, marks=await marks_on(visit, stories["items"]), alpha=alpha)


def _talked_about(stories: Json) -> Json:
    """Without what merely fills the list up."""
    return stories | {"items": [item for item in stories["items"] if item["popularity"] > 0 or item["pinned"]]}


async def _broadsheet(visit: Visit, template: str, stories: Json, cursor: str | None, **context: Any) -> Response:
    """A page with a lead story."""
    items = stories["items"]
    marks, opening = await asyncio.gather(marks_on(visit, items), _opening(visit, items[0] if items else None))
    return visit.page(template, stories=stories, marks=marks, opening=opening, cursor=cursor, **context)


async def _opening(visit: Visit, lead: Json | None) -> list[str]:
    """A lead with no picture shows its first paragraphs instead."""
    if not lead or lead["image"]:
        return []
    article = await optional(visit.api.get(f"/v1/articles/{path_segment(lead['id'])}"), {"body": ""})
    summary = lead["summary"].rstrip("…")
    paragraphs = (each for each in article["body"].split("\n\n") if len(each) > 80)
    return [each for each in paragraphs if each[:60] not in summary][:2]
