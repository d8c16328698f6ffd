"""A study as its participants meet it: join, build a profile, rate the pool."""

import asyncio

from fastapi import APIRouter, Response

from services.common.errors import NotFoundError
from services.common.text.urls import path_segment
from services.web.pages.interests import ratings_in
from services.web.visit import Reader

router = APIRouter()


@router.get("/studies/{study}")
async def study_page(visit: Reader, study: str, invitation: str = "") -> Response:
    joined, questions = await asyncio.gather(
        visit.api.items("/v1/participations"), visit.api.items("/v1/readers/me/questionnaire")
    )
    part = next((each for each in joined if each["study"] == study), None)
    if not part and not invitation:
        raise NotFoundError("You are not in this study. Ask whoever runs it for its link.")
    if part and part["open"] and part["status"] == "rating":
        pool = await visit.api.post(f"/v1/studies/{path_segment(study)}/pool")
        return visit.page("pool.html", part=part, items=pool["items"])
    answered = sum(question["rating"] is not None for question in questions)
    return visit.page(
        "study.html", study=study, part=part, invitation=invitation, answered=answered, asked=len(questions)
    )


@router.post("/studies/{study}/join")
async def join_study(visit: Reader, study: str) -> Response:
    await visit.api.post(f"/v1/studies/{path_segment(study)}/join", visit.filled("invitation"))
    return visit.go(f"/studies/{path_segment(study)}")


@router.post("/studies/{study}/pool")
async def make_pool(visit: Reader, study: str) -> Response:
    await visit.api.post(f"/v1/studies/{path_segment(study)}/pool")
    return visit.go(f"/studies/{path_segment(study)}")


@router.post("/studies/{study}/ratings")
async def rate_pool(visit: Reader, study: str) -> Response:
    part = await visit.api.post(f"/v1/studies/{path_segment(study)}/ratings", {"ratings": ratings_in(visit)})
    left = 0 if visit.text("partial") else part["total"] - part["rated"]
    return visit.go(f"/studies/{path_segment(study)}", f"Saved. You have {left} left to rate." if left else "")
