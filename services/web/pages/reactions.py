"""What a reader does with a story: sees it, reads it, likes, saves or mutes it."""

import uuid
from collections.abc import Sequence
from typing import Literal

from fastapi import APIRouter, Response

from services.web.api import Json
from services.web.visit import Reader, Visit

router = APIRouter()

Stance = Literal["follows", "mutes"]


async def marks_on(visit: Visit, items: Sequence[Json]) -> dict[str, list[str]]:
    """By article, the reader's actions that still stand."""
    asked = {"articles": [item["id"] for item in items]}
    found = await visit.from_profile(visit.api.post("/v1/readers/me/marks", asked), {"marks": {}})
    return dict(found["marks"])


async def report(visit: Visit, kind: str, articles: Sequence[str], **details: object) -> None:
    events = [{"id": uuid.uuid4().hex, "type": kind, "article": article, **details} for article in articles]
    await visit.api.post("/v1/events", {"events": events})


@router.post("/events")
async def add_events(visit: Reader) -> Response:
    await report(visit, visit.text("type"), visit.texts("article"), **visit.filled("list_id", "seconds"))
    return visit.back()


@router.post("/interests/{stance}")
async def add_subject(visit: Reader, stance: Stance) -> Response:
    subject = _subject(visit)
    await visit.api.post(f"/v1/readers/me/{stance}", subject)
    verb = "You now follow" if stance == "follows" else "You have muted"
    return visit.back(f"{verb} “{subject['name']}”. You can undo that under Interests.")


@router.post("/interests/{stance}/remove")
async def remove_subject(visit: Reader, stance: Stance) -> Response:
    await visit.api.call("DELETE", f"/v1/readers/me/{stance}", **_subject(visit))
    return visit.back()


def _subject(visit: Visit) -> dict[str, str]:
    """A button has one value, so it says `source:example.com`; a form has two fields."""
    kind, _, name = visit.text("subject").partition(":")
    return {"kind": kind or visit.text("kind"), "name": name or visit.text("name").strip()}
