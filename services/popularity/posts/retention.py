"""Deletes a post's text once it is too old to be matched again, and the whole post after the retention period."""

from sqlalchemy import Connection, delete, func, select, update

from services.common import clock
from services.common.db.lookups import MAX_BOUND_VALUES
from services.popularity.posts import post_store
from services.popularity.scores import totals
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import articles, mentions, posts

# An hour, and time for an article that arrived within it to reach us.
_TEXT_KEPT = clock.HOUR + clock.MINUTE


def purge(connection: Connection, recorder: MentionRecorder, *, retention: float) -> bool:
    """Says whether there may be more to delete."""
    now, matched = clock.now(), select(posts.c.id).where(posts.c.ticket.is_(None)).limit(MAX_BOUND_VALUES)
    unscreened = connection.scalar(select(func.min(articles.c.arrived_at)).where(~articles.c.screened))
    # An edited article is screened again long after its arrival, and that must not hold back every text.
    horizon = max(min(now, unscreened or now), now - clock.HOUR) - _TEXT_KEPT
    text_expired = connection.scalars(matched.where(posts.c.text.is_not(None), posts.c.received_at < horizon)).all()
    counts = select(mentions.c.post).where(mentions.c.post == posts.c.id).exists()
    # A post that counts for nothing cannot count twice, so its id need not be kept to recognise a duplicate.
    connection.execute(delete(posts).where(posts.c.id.in_(text_expired), posts.c.hits.is_(None), ~counts))
    connection.execute(update(posts).where(posts.c.id.in_(text_expired)).values(text=None, links=None))

    # Its score goes with it, or a post delivered again after this would count twice.
    old = connection.scalars(matched.where(posts.c.received_at < now - retention)).all()
    post_store.erase(connection, recorder, old)
    connection.execute(delete(posts).where(posts.c.id.in_(old)))
    totals.purge_unused(connection)
    return MAX_BOUND_VALUES in (len(text_expired), len(old))
