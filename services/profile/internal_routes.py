"""What the other services ask of profile."""

import orjson
from fastapi import Request, Response
from sqlalchemy import select, tuple_

from services.common.auth.access import api_router
from services.common.context import ServiceContext
from services.common.contracts.readers import (
    CHANGED_PATH,
    EVENTS_PATH,
    STATES_PATH,
    EventPage,
    EventsQuery,
    LoggedEvent,
    ReaderState,
)
from services.common.http.app import ContextDep, as_json
from services.profile.readers import interests
from services.profile.readers.models import ArticleIds
from services.profile.tables import IS_GUEST, IS_TRUSTED, ORIGIN, events, interactions, readers

EVENTS_PER_PAGE = 5_000

router = api_router()


async def changed_readers(context: ServiceContext, known: dict[str, int]) -> dict[str, ReaderState]:
    """Takes the version that the caller has of each reader, and gives the states of those who have changed since."""
    # In a thread, SQLite would release and retake the GIL at every row, which costs more than the read.
    return await context.database.read_async(lambda connection: interests.states_since(connection, known))


@router.post(CHANGED_PATH)
async def get_changed_readers(request: Request) -> Response:
    """Every list waits for this call, so it reads its own body rather than have FastAPI do it."""
    return as_json(await changed_readers(request.app.state.context, orjson.loads(await request.body())))


@router.post(STATES_PATH)
def reader_states(ids: list[str], context: ContextDep) -> Response:
    """This reads many readers at once, so it runs in a thread and not on the event loop."""
    with context.database.read() as connection:
        return as_json(interests.states_since(connection, dict.fromkeys(ids, 0)))


@router.post(EVENTS_PATH)
def event_log(query: EventsQuery, context: ContextDep) -> EventPage:
    order = events.c.at, events.c.reader, events.c.id
    page = select(*(events.c[name] for name in LoggedEvent._fields)).order_by(*(column.desc() for column in order))
    if query.before:
        page = page.where(events.c.at <= query.before[0], tuple_(*order) < query.before)
    is_action = events.c.type != "shown"
    page = page.where(is_action | events.c.verified if query.with_shown else is_action)
    with context.database.read() as connection:
        logged = [LoggedEvent(*row) for row in connection.execute(page.limit(EVENTS_PER_PAGE))]
        theirs = readers.c.id.in_({event.reader for event in logged})
        guests = dict(connection.execute(select(readers.c.id, ORIGIN).where(theirs, IS_GUEST)).all())
        trusted = list(connection.scalars(select(readers.c.id).where(theirs, IS_TRUSTED)))
        rows = connection.execute(select(readers).where(theirs, readers.c.stated_at.is_not(None)))
        return EventPage(
            events=logged,
            guests=guests,
            trusted=trusted,
            stated={row.id: (row.stated_at, interests.stated(row)) for row in rows},
        )


@router.post("/internal/profile/saved")
def saved_articles(body: ArticleIds, context: ContextDep) -> ArticleIds:
    """Those of the articles that some reader has bookmarked, which retention must spare."""
    saved = (
        select(interactions.c.article)
        .distinct()
        .where(interactions.c.article.in_(body.articles), interactions.c.at != 0, interactions.c.saved)
    )
    with context.database.read() as connection:
        return ArticleIds(articles=list(connection.scalars(saved)))
