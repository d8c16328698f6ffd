"""The pages for a study's participants: joining, building a profile, and rating the pool."""

import asyncio

from fastapi import APIRouter, Response

from services.common.errors import NotFoundError
from services.common.text.urls import path_segment
from services.web.page_context import ReaderContext
from services.web.pages.interests import ratings_in

router = APIRouter()


@router.get("/studies/{study}")
async def study_page(context: ReaderContext, study: str, invitation: str = "") -> Response:
    joined, questions = await asyncio.gather(
        context.api.items("/v1/participations"), context.api.items("/v1/readers/me/questionnaire")
    )
    participation = next((each for each in joined if each["study"] == study), None)
    if not participation and not invitation:
        raise NotFoundError("You are not in this study. Ask whoever runs it for its link.")
    if participation and participation["open"] and participation["status"] == "rating":
        pool = await context.api.post(f"/v1/studies/{path_segment(study)}/pool")
        return context.render("study_pool.html", participation=participation, items=pool["items"])
    answered = sum(question["rating"] is not None for question in questions)
    return context.render(
        "study.html",
        study=study,
        participation=participation,
        invitation=invitation,
        answered=answered,
        asked=len(questions),
    )


@router.post("/studies/{study}/join")
async def join_study(context: ReaderContext, study: str) -> Response:
    await context.api.post(f"/v1/studies/{path_segment(study)}/join", context.filled_fields("invitation"))
    return context.redirect(f"/studies/{path_segment(study)}")


@router.post("/studies/{study}/pool")
async def make_pool(context: ReaderContext, study: str) -> Response:
    await context.api.post(f"/v1/studies/{path_segment(study)}/pool")
    return context.redirect(f"/studies/{path_segment(study)}")


@router.post("/studies/{study}/ratings")
async def rate_pool(context: ReaderContext, study: str) -> Response:
    participation = await context.api.post(
        f"/v1/studies/{path_segment(study)}/ratings", {"ratings": ratings_in(context)}
    )
    left = 0 if context.field("partial") else participation["total"] - participation["rated"]
    return context.redirect(f"/studies/{path_segment(study)}", f"Saved. You have {left} left to rate." if left else "")
