import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from services.common.access import api_router
from services.common.context import Context
from services.common.publishing import WAITABLE
from services.common.readers import STATE_PATH
from services.common.service import ContextDep
from services.common.wire import Id
from services.profile import questionnaire, store
from services.profile.categories import with_known_names
from services.profile.models import Accepted, EventsIn, Profile, ProfileIn, Questionnaire, RatingsIn
from services.ranking.profile import shares

router = api_router("readers")
internal = api_router()


@router.put("/v1/readers/{reader:path}/profile", dependencies=[WAITABLE])
def set_profile(reader: Id, body: ProfileIn, context: ContextDep) -> Profile:
    """Set a reader's interests from typed weights. Makes the reader if new."""
    categories = shares(with_known_names(body.categories, context.peers))
    with context.database.write() as connection:
        return store.set_categories(connection, reader, categories)


@router.get("/v1/readers/{reader:path}/profile")
def get_profile(reader: Id, context: ContextDep) -> Profile:
    with context.database.read() as connection:
        return store.profile_of(connection, reader)


@router.get("/v1/readers/{reader:path}/questionnaire")
def get_questionnaire(
    reader: Id, context: ContextDep, per_category: Annotated[int, Query(ge=1, le=20)] = questionnaire.PER_CATEGORY
) -> Questionnaire:
    """Articles for a reader to rate: five of each category, shuffled."""
    with context.database.read() as connection:
        return Questionnaire(items=questionnaire.questions(connection, reader, per_category=per_category))


@router.post("/v1/readers/{reader:path}/ratings", dependencies=[WAITABLE])
def rate_articles(reader: Id, body: RatingsIn, context: ContextDep) -> Profile:
    """Set a reader's interests from all their ratings so far. Makes the reader if new."""
    with context.database.write() as connection:
        return questionnaire.rate(connection, reader, body.ratings)


@router.post("/v1/events", dependencies=[WAITABLE])
def record_events(body: EventsIn, context: ContextDep) -> Accepted:
    """Report what readers did. An event may arrive before its reader or its article."""
    with context.database.write() as connection:
        return store.record(connection, body.events)


@internal.get(STATE_PATH)
async def reader_state(request: Request) -> Response:
    """Empty when the reader is still at the `version` that the caller has.

    Every list makes this call, so it reads its own parameters rather than have FastAPI do it.
    """
    context: Context = request.app.state.context
    reader, version = request.query_params["reader"], int(request.query_params["version"])
    if await context.database.glance(lambda connection: store.version_of(connection, reader)) == version:
        return Response(status_code=204)

    def whole_state() -> str:
        with context.database.read() as connection:
            return store.state_of(connection, reader).model_dump_json()

    return Response(await asyncio.to_thread(whole_state), media_type="application/json")
