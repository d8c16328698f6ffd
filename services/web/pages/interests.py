"""A reader's profile: seeing it, editing it, and the two ways to build one."""

import asyncio

from fastapi import APIRouter, Response

from services.common.errors import InvalidError
from services.web.api_client import ApiError, Json, optional
from services.web.page_context import PageContext, ReaderContext

router = APIRouter()

_PROFILE = "/v1/readers/me/profile"
_RATINGS = {"0": 0, "1": 1, "2": 2}


@router.get("/interests")
async def interests(context: ReaderContext) -> Response:
    profile, tree_interests = await asyncio.gather(
        profile_of(context), optional(context.api.items("/v1/interests", limit=6), [])
    )
    # A profile may still have categories that were since replaced, and those cannot be saved.
    names = [section["name"] for section in context.categories] or profile["categories"]
    shares = {name: profile["categories"].get(name, 0) for name in names}
    ordered = sorted(shares.items(), key=lambda share: -share[1])
    return context.render("interests.html", profile=profile, shares=ordered, tree_interests=tree_interests)


@router.post("/interests")
async def set_interests(context: ReaderContext) -> Response:
    weights = {name: weight for name, weight in context.prefixed_fields("weight:").items() if weight != "0"}
    await _set_weights(context, weights, "Give at least one subject some weight.")
    return context.redirect("/interests", "Your interests are saved.")


@router.post("/forget-interests")
async def reset_interests(context: ReaderContext) -> Response:
    part = context.field("part")
    await context.api.call("DELETE", _PROFILE, part=part)
    return context.redirect("/interests", "That is forgotten." if part else "Your interests are blank again.")


@router.get("/welcome")
async def quick_start(context: ReaderContext) -> Response:
    return context.render("welcome.html")


@router.post("/welcome")
async def choose_subjects(context: ReaderContext) -> Response:
    await _set_weights(context, dict.fromkeys(context.field_values("category"), "1"), "Choose at least one subject.")
    return context.redirect("/", "This is your front page. It learns from what you read.")


@router.get("/rate")
async def questionnaire(context: ReaderContext, then: str = "/interests") -> Response:
    return context.render(
        "questionnaire.html", items=await context.api.items("/v1/readers/me/questionnaire"), then=then
    )


@router.post("/rate")
async def rate(context: ReaderContext) -> Response:
    """The page's script sends each answer as it is given, and the button sends them all."""
    partial = bool(context.field("partial"))
    await context.api.post("/v1/readers/me/ratings", {"ratings": ratings_in(context), "partial": partial})
    return context.redirect(context.field("then"), "" if partial else "Your profile is made from your ratings.")


def ratings_in(context: PageContext) -> list[Json]:
    given = context.prefixed_fields("rating:")
    if not given:
        raise InvalidError("Rate at least one article first.")
    return [{"article": article, "rating": _RATINGS.get(rating, rating)} for article, rating in given.items()]


async def profile_of(context: PageContext) -> Json:
    try:
        return dict(await context.api.get(_PROFILE))
    except ApiError as error:
        # A reader has no profile until their first action.
        if error.status != 404:
            raise
        return {
            "categories": {},
            "typed": {},
            "rated": {},
            "behaviour": {},
            "influences": [],
            "follows": [],
            "mutes": [],
        }


async def _set_weights(context: PageContext, weights: dict[str, str], when_empty: str) -> None:
    if not weights:
        raise InvalidError(when_empty)
    await context.api.call("PUT", _PROFILE, {"categories": weights})
