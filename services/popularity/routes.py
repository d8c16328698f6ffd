import asyncio
from typing import Annotated

from fastapi import Query

from services.common.auth.access import allow, api_router
from services.common.changefeed.publisher import WAITABLE
from services.common.context import ServiceContext
from services.common.contracts import social
from services.common.contracts.fields import Id
from services.common.errors import InvalidError
from services.common.http.app import ContextDep
from services.popularity.models import Chart, Delivery, Receipt, StoredPost
from services.popularity.posts import backlog, post_store
from services.popularity.scores import mention_history, totals
from services.popularity.scores.mentions import MentionRecorder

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
        await backlog.wait_until_matched(context.database)
    return receipt


@router.get("/v1/posts/{post:path}")
@allow("posts", "editorial")
def get_post(post: Id, context: ContextDep) -> StoredPost:
    """What a post counts for."""
    with context.database.read() as connection:
        return post_store.stored_post(connection, post)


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


@internal.get(social.HISTORY_PATH)
def hourly_scores(since: float, context: ContextDep) -> social.HourlyScores:
    with context.database.read() as connection:
        return mention_history.hourly(connection, context.settings, since)


@internal.get(social.WINDOW_PATH)
def mentions_in_window(hours: int, context: ContextDep) -> social.MentionWindow:
    with context.database.read() as connection:
        return mention_history.window(connection, context.settings, hours)


@internal.post(social.STORIES_PATH)
def story_mentions(body: social.StoryMentionsQuery, context: ContextDep) -> social.StoryMentionsReply:
    with context.database.read() as connection:
        return social.StoryMentionsReply(stories=mention_history.stories(connection, context.settings, body))


def _receive(context: ServiceContext, delivery: Delivery) -> Receipt:
    with context.database.write() as connection:
        return post_store.receive(connection, MentionRecorder(context.settings), delivery)
