"""A reader's profile: seeing it, editing it, and the two ways to build one."""

import asyncio

from fastapi import APIRouter, Response

from services.common.errors import InvalidError
from services.web.api import ApiError, Json, optional
from services.web.visit import Reader, Visit

router = APIRouter()

_PROFILE = "/v1/readers/me/profile"
_RATINGS = {"0": 0, "1": 1, "2": 2}


@router.get("/interests")
async def interests(visit: Reader) -> Response:
    profile, threads = await asyncio.gather(profile_of(visit), optional(visit.api.items("/v1/interests", limit=6), []))
    # A profile may still have categories that were since replaced, and those cannot be saved.
    names = [section["name"] for section in visit.sections] or profile["categories"]
    shares = {name: profile["categories"].get(name, 0) for name in names}
    ordered = sorted(shares.items(), key=lambda share: -share[1])
    return visit.page("interests.html", profile=profile, shares=ordered, threads=threads)


@router.post("/interests")
async def set_interests(visit: Reader) -> Response:
    weights = {name: weight for name, weight in visit.prefixed("weight:").items() if weight != "0"}
    await _replace_profile(visit, weights, "Give at least one subject some weight.")
    return visit.go("/interests", "Your interests are saved.")


@router.post("/forget-interests")
async def reset_interests(visit: Reader) -> Response:
    await visit.api.call("DELETE", _PROFILE)
    return visit.go("/interests", "Your interests are blank again.")


@router.get("/welcome")
async def quick_start(visit: Reader) -> Response:
    return visit.page("welcome.html")


@router.post("/welcome")
async def choose_subjects(visit: Reader) -> Response:
    await _replace_profile(visit, dict.fromkeys(visit.texts("category"), "1"), "Choose at least one subject.")
    return visit.go("/", "This is your front page. It learns from what you read.")


@router.get("/rate")
async def questionnaire(visit: Reader, then: str = "/interests") -> Response:
    return visit.page("questionnaire.html", items=await visit.api.items("/v1/readers/me/questionnaire"), then=then)


@router.post("/rate")
async def rate(visit: Reader) -> Response:
    """The page's script sends each answer as it is given, and the button sends them all."""
    partial = bool(visit.text("partial"))
    await visit.api.post("/v1/readers/me/ratings", {"ratings": ratings_in(visit), "partial": partial})
    return visit.go(visit.text("then"), "" if partial else "Your profile is made from your ratings.")


def ratings_in(visit: Visit) -> list[Json]:
    given = visit.prefixed("rating:")
    if not given:
        raise InvalidError("Rate at least one article first.")
    return [{"article": article, "rating": _RATINGS.get(rating, rating)} for article, rating in given.items()]


async def profile_of(visit: Visit) -> Json:
    try:
        return dict(await visit.api.get(_PROFILE))
    except ApiError as error:
        # A reader is made by the first thing that they do.
        if error.status != 404:
            raise
        return {"categories": {}, "rated": {}, "influences": [], "follows": [], "mutes": []}


async def _replace_profile(visit: Visit, weights: dict[str, str], when_empty: str) -> None:
    """Past reading would mix with these weights, and the chart would not stay as the reader drew it."""
    if not weights:
        raise InvalidError(when_empty)
    await visit.api.call("PUT", _PROFILE, {"categories": weights, "keep_behaviour": False})
