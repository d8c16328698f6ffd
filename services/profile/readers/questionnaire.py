"""The paper's way to build a profile: rate five articles of each category, without being told the categories."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from more_itertools import unique_everseen
from sqlalchemy import Connection, Row, select

from services.common import clock
from services.common.db.database import upsert
from services.common.errors import InvalidError
from services.profile.events import event_store
from services.profile.readers import store
from services.profile.readers.models import Question, Rating
from services.profile.tables import articles, classifications, is_published, ratings
from services.ranking.readers.profile import from_ratings

PER_CATEGORY = 5


def questions(connection: Connection, reader: str, *, per_category: int) -> list[Question]:
    """In an order that is random but stays the same, and with what is already rated, so that a reader can resume."""
    given = {row.article: row.rating for row in connection.execute(select(ratings).where(ratings.c.reader == reader))}
    rows = list(_examples(connection, list(given), per_category))
    rows.sort(key=lambda row: hashlib.sha256(f"{reader}\n{row.id}".encode()).digest())
    return [
        Question(id=row.id, title=row.title, summary=row.summary, url=row.url, rating=given.get(row.id)) for row in rows
    ]


def rate(connection: Connection, reader: str, given: Sequence[Rating], *, partial: bool = False) -> None:
    """Adds to the reader's earlier ratings, and makes the profile from them all."""
    known = select(classifications.c.id, classifications.c.top_category).where(
        classifications.c.id.in_([each.article for each in given])
    )
    category = {row.id: row.top_category for row in connection.execute(known)}
    for index, each in enumerate(given):
        if each.article not in category:
            raise InvalidError(f'there is no classified article "{each.article}"', field=f"ratings[{index}].article")
    store.touch(connection, [reader])
    latest = {
        each.article: each.model_dump() | {"reader": reader, "category": category[each.article]} for each in given
    }
    upsert(connection, ratings, list(latest.values()))
    rows = connection.execute(select(ratings.c.category, ratings.c.rating).where(ratings.c.reader == reader))
    profile = from_ratings((row.category, row.rating) for row in rows)
    if not profile and not partial:
        raise InvalidError("every rating is 0, which gives no profile; rate at least one 1 or 2", field="ratings")
    now = clock.now()
    store.change(connection, reader, rated=profile, stated_at=now)
    answers = [
        {"id": f"answer {now} {place}", "reader": reader, "article": each.article, "type": "answer"}
        | {"at": now, "seconds": None, "rating": each.rating, "list_id": None}
        for place, each in enumerate(given)
    ]
    event_store.record(connection, answers)


def _examples(connection: Connection, rated: list[str], count: int) -> Iterator[Row[Any]]:
    """Of each category: those already rated, then those that a person labelled, then the classifier's surest."""
    category = classifications.c.top_category
    most_confident = (
        select(articles, classifications.c.story, category)
        .join(classifications, classifications.c.id == articles.c.id)
        .where(is_published())
        .order_by(classifications.c.labelled.desc(), classifications.c.confidence.desc(), articles.c.id)
    )
    earlier = connection.execute(most_confident.where(articles.c.id.in_(rated))).all() if rated else []
    for name in connection.scalars(select(category).distinct()).all():
        others = connection.execute(most_confident.where(category == name).limit(count * 10))
        rows = [*(row for row in earlier if row.top_category == name), *others]
        yield from islice(unique_everseen(rows, key=lambda row: row.story), count)
