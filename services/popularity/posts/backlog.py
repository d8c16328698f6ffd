"""The posts that wait to be matched. The table is the queue, so a slow Solr costs disk rather than memory."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from more_itertools import chunked
from sqlalchemy import Connection, Row, func, select, update

from services.common.changefeed.change_log import counter
from services.common.db.database import Database
from services.common.db.lookups import MAX_BOUND_VALUES
from services.common.errors import UnavailableError
from services.common.jobs import leases
from services.common.jobs.stall_timeout import StallTimeout
from services.common.tables import workers
from services.popularity.tables import articles, posts

JOB = "match posts"
LENGTH = select(func.count()).where(posts.c.ticket.is_not(None))

# Posts that are being matched again, for an article that came after them, go to the front of the queue.
_REMATCH_POSITION = 0
_POSTS_PER_STEP = 10_000
_CHARACTERS_PER_STEP = 4_000_000
_POLL_SECONDS = 0.02
_STALL_SECONDS = 60.0

_FIRST_POSITION = select(func.min(posts.c.ticket)).where(posts.c.ticket.is_not(None))
_UNSCREENED = select(articles.c.id).where(~articles.c.screened).exists()
_HAS_WORK = select(_UNSCREENED | select(posts.c.id).where(posts.c.ticket.is_not(None)).exists())
_IS_MATCHING_AGAIN = select(_UNSCREENED | select(posts.c.id).where(posts.c.ticket == _REMATCH_POSITION).exists())
_NEXT_POSTS = (
    select(*posts.c["id", "ticket", "text", "links", "kind", "original", "hits"])
    .add_columns(*posts.c["source", "account", "created_at", "reposts"])
    .where(posts.c.ticket.is_not(None))
    .order_by(posts.c.ticket)
    .limit(_POSTS_PER_STEP)
    .execution_options(yield_per=500)
)


def next_posts(connection: Connection) -> Iterator[Row[Any]]:
    """The next posts, as many as are worth holding in memory."""
    characters = 0
    with connection.execute(_NEXT_POSTS) as rows:
        for post in rows:
            yield post
            if (characters := characters + len(post.text or "")) > _CHARACTERS_PER_STEP:
                return


def still_waiting(connection: Connection, batch: Sequence[Row[Any]]) -> set[str]:
    """Those of a batch from `next_posts` that have not since been edited, deleted, or matched by another replica."""
    query = select(posts.c.id).where(posts.c.ticket.between(batch[0].ticket, batch[-1].ticket))
    if batch[0].ticket == _REMATCH_POSITION:
        query = query.where(posts.c.id.in_([post.id for post in batch]))
    return set(connection.scalars(query).all())


def requeue(connection: Connection, ids: Iterable[str]) -> None:
    for chunk in chunked(ids, MAX_BOUND_VALUES):
        still_here = posts.c.id.in_(chunk) & posts.c.ticket.is_(None) & posts.c.text.is_not(None)
        connection.execute(update(posts).where(still_here).values(ticket=_REMATCH_POSITION))


def has_work(connection: Connection) -> bool:
    return bool(connection.scalar(_HAS_WORK))


def is_matching_again(connection: Connection) -> bool:
    return bool(connection.scalar(_IS_MATCHING_AGAIN))


async def wait_until_matched(database: Database) -> None:
    """Return once all that is stored now has been matched. Slow matching is waited for, and failing matching is not."""
    last = await database.read_async(lambda connection: counter(connection, posts.name))
    stall_timeout = StallTimeout(_STALL_SECONDS)
    while (position := await database.read_async(lambda c: c.scalar(_FIRST_POSITION))) is not None and position <= last:
        if stall_timeout.has_expired(position) and (cause := await database.read_async(_why_stopped)):
            raise UnavailableError(f"The posts are stored, and will count once matching resumes. {cause}")
        await asyncio.sleep(_POLL_SECONDS)


def _why_stopped(connection: Connection) -> str | None:
    troubles = connection.scalar(select(workers.c.troubles).where(workers.c.replica == leases.holder(connection)))
    return "No replica of popularity is doing its background work." if troubles is None else troubles.get(JOB)
