"""Stores posts and deletions as they are delivered."""

from collections.abc import Sequence
from typing import Any

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, insert, select, update

from services.common import clock
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.lookups import MAX_BOUND_VALUES, select_in
from services.common.errors import NotFoundError
from services.common.text.hashing import hash64
from services.popularity.models import Delivery, Post, Receipt, StoredPost
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import mentions, posts

_IDS = select(posts.c.id)
_UNDELETED = _IDS.where(~posts.c.deleted)
_VERSIONS = select(posts.c.id, posts.c.edited_at, posts.c.received_at, posts.c.deleted)


def receive(
    connection: Connection, recorder: MentionRecorder, delivery: Delivery, *, in_order: bool = False
) -> Receipt:
    """With `in_order`, a post always precedes its likes and its deletion, so those of unknown posts are dropped."""
    delivered = _without_orphans(connection, delivery.posts) if in_order else delivery.posts
    accepted = _store(connection, delivered)
    to_delete = _ids_to_delete(connection, delivery)
    if in_order:
        # A stream that replays a post replays its deletion too, so the row need not be kept for the retention period.
        # An empty text, unlike a null one, has retention delete the row after an hour.
        erase(connection, recorder, to_delete, text="")
    else:
        erase(connection, recorder, to_delete + _reserve(connection, delivery.deleted))
    return Receipt(accepted=accepted, duplicates=len(delivered) - accepted, deleted=len(to_delete))


def erase(connection: Connection, recorder: MentionRecorder, ids: Sequence[str], *, text: str | None = None) -> None:
    """Each post's row stays, empty, so that a replay cannot bring it back."""
    for chunk in chunked(ids, MAX_BOUND_VALUES):
        emptied = {"deleted": True, "text": text, "links": None, "ticket": None}
        connection.execute(update(posts).where(posts.c.id.in_(chunk)).values(emptied))
        recorder.erase(connection, chunk)


def stored_post(connection: Connection, post_id: str) -> StoredPost:
    post = connection.execute(select(posts).where(posts.c.id == post_id)).first()
    if post is None:
        raise NotFoundError(f'There is no post "{post_id}"; one that counts for nothing is forgotten after an hour.')
    credited = connection.execute(select(mentions.c.article, mentions.c.credit).where(mentions.c.post == post_id))
    counts_for = (post.hits or {}) if post.plain else {row.article: row.credit for row in credited}
    state = "deleted" if post.deleted else "matched" if post.ticket is None else "waiting"
    return StoredPost.model_validate(post._asdict() | {"state": state, "counts_for": counts_for})


def _store(connection: Connection, delivered: Sequence[Post]) -> int:
    latest: dict[str, Post] = {}
    for post in delivered:
        if post.id not in latest or _is_edit(post, latest[post.id].edited_at):
            latest[post.id] = post
    stored = select_in(connection, _VERSIONS, posts.c.id, latest)
    edits = [post for row in stored if _replaces(post := latest.pop(row.id), row)]
    if not latest and not edits:
        return 0
    now, positions = clock.now(), next_sequence_numbers(connection, posts, len(latest) + len(edits))
    if latest:
        connection.execute(insert(posts), [_new_row(post, next(positions), now) for post in latest.values()])
    if edits:
        rows = [{"post": post.id, **_content(post, next(positions), now)} for post in edits]
        connection.execute(update(posts).where(posts.c.id == bindparam("post")), rows)
    return len(latest) + len(edits)


def _replaces(post: Post, stored: Any) -> bool:
    if stored.deleted or post.edited_at is None or post.edited_at == stored.edited_at:
        return False
    # An edit that was dated in the future was made by the time it arrived, so one made since then is later.
    return _is_edit(post, stored.edited_at) or int(stored.received_at) <= post.edited_at <= clock.now() + clock.MINUTE


def _is_edit(post: Post, last_edited: float | None) -> bool:
    return post.edited_at is not None and (last_edited is None or post.edited_at > last_edited)


def _content(post: Post, queue_position: int | None, now: float) -> dict[str, Any]:
    return {
        "text": post.text,
        "links": post.links or None,
        "reposts": post.reposts,
        "likes": post.likes,
        "edited_at": post.edited_at,
        "received_at": now,
        "ticket": queue_position,
    }


def _new_row(post: Post, queue_position: int | None, now: float) -> dict[str, Any]:
    return {
        "id": post.id,
        "alias": post.alias,
        "source": post.source,
        # A post with no author is its own account. No author has a NUL in it.
        "account": hash64(post.author or f"\0{post.id}"),
        "kind": post.kind,
        "original": post.original,
        "created_at": now if post.created_at is None else min(post.created_at, now),
        **_content(post, queue_position, now),
    }


def _without_orphans(connection: Connection, delivered: Sequence[Post]) -> list[Post]:
    wanted = (post.original for post in delivered if post.kind != "post")
    known = {row.id for row in select_in(connection, _IDS, posts.c.id, wanted)}
    known.update(post.id for post in delivered)
    return [post for post in delivered if post.kind == "post" or post.original in known]


def _ids_to_delete(connection: Connection, delivery: Delivery) -> list[str]:
    rows = [
        *select_in(connection, _UNDELETED, posts.c.id, delivery.deleted),
        *select_in(connection, _UNDELETED, posts.c.alias, delivery.deleted),
        *select_in(connection, _UNDELETED, posts.c.account, map(hash64, delivery.deleted_authors)),
    ]
    return list({row.id for row in rows})


def _reserve(connection: Connection, ids: Sequence[str]) -> list[str]:
    """A deletion may overtake its post. Makes a row for each id that has none, and returns those ids."""
    unknown = set(ids) - {row.id for row in select_in(connection, _IDS, posts.c.id, ids)}
    if unknown:
        connection.execute(insert(posts), [_new_row(Post(id=each, text=""), None, clock.now()) for each in unknown])
    return list(unknown)
