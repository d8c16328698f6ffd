from typing import Annotated, get_args

from fastapi import Query

from services.common.auth.access import allow, api_router
from services.common.changefeed.publisher import WAITABLE
from services.common.context import ServiceContext
from services.common.contracts.fields import Id
from services.common.http.app import ContextDep
from services.profile.readers import interests, questionnaire, store
from services.profile.readers.category_names import with_known_names
from services.profile.readers.models import (
    ExplainedProfile,
    Profile,
    ProfileIn,
    ProfilePart,
    Questionnaire,
    RatingsIn,
    Subject,
)
from services.ranking.readers.profile import shares

router = api_router("readers")


@router.put("/v1/readers/{reader:path}/profile", dependencies=[WAITABLE])
@allow("own")
def set_profile(reader: Id, body: ProfileIn, context: ContextDep) -> Profile:
    """Set a reader's interests from typed weights. Makes the reader if new.

    They override earlier ratings and actions in the profile, and delete none.
    """
    categories = shares(with_known_names(body.categories, context))
    with context.database.write() as connection:
        store.set_typed(connection, reader, categories)
        if not body.keep_behaviour:
            store.forget_behaviour(connection, reader)
        return interests.profile_of(connection, reader)


@router.get("/v1/readers/{reader:path}/profile")
@allow("own")
def get_profile(reader: Id, context: ContextDep) -> ExplainedProfile:
    """A reader's interests, and all that they were made from."""
    with context.database.read() as connection:
        return interests.explained(connection, reader)


@router.delete("/v1/readers/{reader:path}/profile", status_code=204, dependencies=[WAITABLE])
@allow("own")
def reset_profile(
    reader: Id,
    context: ContextDep,
    part: Annotated[list[ProfilePart] | None, Query(description="Forget only these. It may be repeated.")] = None,
) -> None:
    """Forget typed weights, ratings and what past actions showed. Follows, mutes and the reading history stay."""
    parts = part or get_args(ProfilePart)
    with context.database.write() as connection:
        store.reader_row(connection, reader)
        if "typed" in parts:
            store.set_typed(connection, reader, {})
        if "rated" in parts:
            questionnaire.forget_ratings(connection, reader)
        if "behaviour" in parts:
            store.forget_behaviour(connection, reader)


def _subject_routes(list_name: store.SubjectList, verb: str, effect: str) -> None:
    def change(reader: str, subject: Subject, context: ServiceContext, *, wanted: bool) -> None:
        if subject.kind == "category" and wanted:
            (subject.name,) = with_known_names({subject.name: 1}, context)
        with context.database.write() as connection:
            store.set_subject(connection, reader, subject, list_name, wanted=wanted)

    path = "/v1/readers/{reader:path}/" + list_name

    @router.post(path, name=verb, description=effect, status_code=204, dependencies=[WAITABLE])
    @allow("own")
    def add(reader: Id, body: Subject, context: ContextDep) -> None:
        change(reader, body, context, wanted=True)

    @router.delete(path, name=f"un{verb}", description=f"End a {verb}.", status_code=204, dependencies=[WAITABLE])
    @allow("own")
    def remove(reader: Id, subject: Annotated[Subject, Query()], context: ContextDep) -> None:
        change(reader, subject, context, wanted=False)


_subject_routes("follows", "follow", "Lift a word, tag, source or category in the reader's `learned` lists.")
_subject_routes("mutes", "mute", "Keep a word, tag, source or category out of all the reader's lists.")


@router.get("/v1/readers/{reader:path}/questionnaire")
@allow("own")
def get_questionnaire(
    reader: Id, context: ContextDep, per_category: Annotated[int, Query(ge=1, le=20)] = questionnaire.PER_CATEGORY
) -> Questionnaire:
    """Articles for a reader to rate: five of each category, shuffled."""
    with context.database.read() as connection:
        return Questionnaire(items=questionnaire.questions(connection, reader, per_category=per_category))


@router.post("/v1/readers/{reader:path}/ratings", dependencies=[WAITABLE])
@allow("own")
def rate_articles(reader: Id, body: RatingsIn, context: ContextDep) -> Profile:
    """Set a reader's interests from all their ratings so far. Makes the reader if new."""
    with context.database.write() as connection:
        questionnaire.rate(connection, reader, body.ratings, partial=body.partial)
        return interests.profile_of(connection, reader)
