import asyncio
from typing import Annotated

from fastapi import Query

from services.common import talk
from services.common.access import allow, api_router
from services.common.context import Context
from services.common.errors import InvalidError
from services.common.publishing import WAITABLE
from services.common.service import ContextDep
from services.common.wire import Id
from services.popularity import backlog, history, inbox, totals
from services.popularity.ledger import Ledger
from services.popularity.models import Chart, Delivery, Receipt, StoredPost

router = api_router("popularity")
internal = api_router()


@router.post("/v1/posts", dependencies=[WAITABLE])
@allow("posts")
async def add_posts(body: Delivery, context: ContextDep, wait: bool = False) -> Receipt:
    """Store social posts, which are then matched to articles. A post counts once, however often it is sent."""
    if not body:
        raise InvalidError("should hold at least one post", field="posts")
    receipt = await asyncio.to_thread(_receive, context, body)
    if wait:
        await backlog.matched(context.database)
    return receipt


@router.get("/v1/posts/{post:path}")
@allow("posts", "editorial")
def get_post(post: Id, context: ContextDep) -> StoredPost:
    """What a post counts for."""
    with context.database.read() as connection:
        return inbox.stored_post(connection, post)


@router.delete("/v1/posts/{post:path}", status_code=204, dependencies=[WAITABLE])
@allow("posts", "editorial")
def delete_post(post: Id, context: ContextDep) -> None:
    """Stop a post counting, with its reposts and likes, even if it has yet to arrive or is sent again."""
    _receive(context, Delivery(deleted=[post]))


@router.get("/v1/popularity")
@allow("posts", "editorial")
def get_popularity(context: ContextDep, limit: Annotated[int, Query(ge=1, le=100_000)] = 100) -> Chart:
    """What posts have earned each article, highest first."""
    with context.database.read() as connection:
        items = totals.chart(connection, context.settings, limit)
        return Chart(items=items, matching=context.settings.matching, waiting=connection.scalar(backlog.LENGTH) or 0)


@internal.get(talk.HISTORY_PATH)
def talk_history(since: float, context: ContextDep) -> talk.HourlyTalk:
    with context.database.read() as connection:
        return history.hourly(connection, context.settings, since)


@internal.get(talk.WINDOW_PATH)
def talk_in_window(hours: int, context: ContextDep) -> talk.TalkWindow:
    with context.database.read() as connection:
        return history.window(connection, context.settings, hours)


@internal.post(talk.STORIES_PATH)
def talk_about_stories(body: talk.StoriesAsked, context: ContextDep) -> talk.StoriesTalk:
    with context.database.read() as connection:
        return talk.StoriesTalk(stories=history.stories(connection, context.settings, body))


def _receive(context: Context, delivery: Delivery) -> Receipt:
    with context.database.write() as connection:
        return inbox.receive(connection, Ledger(context.settings), delivery)
