"""The paper's way to build a profile: rate five articles of each category, without being told the categories."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from more_itertools import unique_everseen
from sqlalchemy import Connection, Row, delete, select

from services.common import clock
from services.common.db.database import upsert
from services.common.errors import InvalidError
from services.profile.events import event_store
from services.profile.readers import released, store
from services.profile.readers.models import Question, Rating
from services.profile.tables import articles, classifications, events, is_published, ratings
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
    latest = {each.article: each.rating for each in given}
    stored = select(ratings).where(ratings.c.reader == reader, ratings.c.article.in_(latest))
    earlier = {row.article: row for row in connection.execute(stored)}
    # A rating outlives its article, and a form that was filled in before the article went sends it again.
    category = {article: row.category for article, row in earlier.items()} | {
        article: row.top_category for article, row in released.classifications_of(connection, latest).items()
    }
    for index, each in enumerate(given):
        if each.article not in category:
            raise InvalidError(f'there is no classified article "{each.article}"', field=f"ratings[{index}].article")
    now = clock.now()
    store.change(connection, reader, typed_last=False, stated_at=now)
    rows = [{"reader": reader, "article": article, "rating": rating} for article, rating in latest.items()]
    upsert(connection, ratings, [row | {"category": category[row["article"]]} for row in rows])
    if not update_shares(connection, reader) and not partial:
        raise InvalidError("every rating is 0, which gives no profile; rate at least one 1 or 2", field="ratings")
    answers = [
        {"id": f"answer {now} {place}", "reader": reader, "article": article, "type": "answer"}
        | {"at": now, "seconds": None, "rating": rating, "list_id": None}
        for place, (article, rating) in enumerate(latest.items())
        if article not in earlier or earlier[article].rating != rating
    ]
    if answers:
        event_store.record(connection, answers)


def update_shares(connection: Connection, reader: str) -> dict[str, float]:
    """Stores and returns the category shares that all the reader's ratings give."""
    rows = connection.execute(select(ratings.c.category, ratings.c.rating).where(ratings.c.reader == reader))
    shares = from_ratings((row.category, row.rating) for row in rows)
    store.change(connection, reader, rated=shares)
    return shares


def forget_ratings(connection: Connection, reader: str) -> None:
    """Their events go too, or articles like the rated ones would still be favoured."""
    connection.execute(delete(ratings).where(ratings.c.reader == reader))
    update_shares(connection, reader)
    answers = delete(events).where(events.c.reader == reader, events.c.type == "answer").returning(events.c.article)
    event_store.resummarise(connection, {(reader, article) for article in connection.scalars(answers)})
    store.mark_changed(connection, [reader])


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
