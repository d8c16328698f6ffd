"""A reader's feedback: events such as reads, likes and saves, and follows and mutes."""

import uuid
from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter, Response

from services.web.api_client import Json
from services.web.page_context import PageContext, ReaderContext

router = APIRouter()

Stance = Literal["follows", "mutes"]


async def marks_on(context: PageContext, items: Sequence[Json]) -> dict[str, list[str]]:
    """The reader's current likes, dislikes and bookmarks, by article."""
    asked = {"articles": [item["id"] for item in items]}
    found = await context.optional_from_profile(context.api.post("/v1/readers/me/marks", asked), {"marks": {}})
    return dict(found["marks"])


async def report_events(context: PageContext, kind: str, articles: Sequence[str], **details: object) -> None:
    events = [{"id": uuid.uuid4().hex, "type": kind, "article": article, **details} for article in articles]
    await context.api.post("/v1/events", {"events": events})


@router.post("/events")
async def add_events(context: ReaderContext) -> Response:
    await report_events(
        context, context.field("type"), context.field_values("article"), **context.filled_fields("list_id", "seconds")
    )
    return context.redirect_back()


@router.post("/interests/{stance}")
async def add_subject(context: ReaderContext, stance: Stance) -> Response:
    subject = _subject(context)
    await context.api.post(f"/v1/readers/me/{stance}", subject)
    verb = "You now follow" if stance == "follows" else "You have muted"
    return context.redirect_back(f"{verb} “{subject['name']}”. You can undo that under Interests.")


@router.post("/interests/{stance}/remove")
async def remove_subject(context: ReaderContext, stance: Stance) -> Response:
    await context.api.call("DELETE", f"/v1/readers/me/{stance}", **_subject(context))
    return context.redirect_back()


def _subject(context: PageContext) -> dict[str, str]:
    """A button has one value, so it says `source:example.com`; a form has two fields."""
    kind, _, name = context.field("subject").partition(":")
    return {"kind": kind or context.field("kind"), "name": name or context.field("name").strip()}
