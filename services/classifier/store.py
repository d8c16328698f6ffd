"""The classifier's SQL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from sqlalchemy import Connection, delete, select

from services.classifier.categories.labels import Origin
from services.classifier.learning.predictors import Weights
from services.classifier.tables import classifications, corrections
from services.common import clock
from services.common.changefeed.change_log import TOMBSTONE_RETENTION, ChangeLog, counter, next_sequence_numbers
from services.common.contracts.topics import CLASSIFICATIONS, ClassificationChange
from services.common.db.database import Database, upsert
from services.common.db.lookups import AnySelect, select_in
from services.common.tables import counters
from services.common.text.embedding import Vectors, unpack_embedding

# Counts of what calls for a new model: articles with something new to teach, corrections changed, and requests.
TrainingCounter = Literal["lessons", "corrected", "requested"]


@dataclass
class ClassifiedArticle:
    """A row of `classifications`. A deleted one keeps nothing but its id."""

    id: str
    article_seq: int
    deleted_at: float | None = None
    title: str = ""
    url: str = ""
    text: str = ""
    publisher: str = ""
    language: str | None = None
    published_at: float = 0.0
    section: str | None = None
    given: Weights = field(default_factory=dict)
    embedding: bytes = b""
    embedder: str = ""
    story: str = ""
    categories: Weights = field(default_factory=dict)
    origin: Origin = "model"

    @property
    def deleted(self) -> bool:
        return self.deleted_at is not None

    @property
    def vector(self) -> Vectors:
        return unpack_embedding(self.embedding)

    @property
    def top_category(self) -> str:
        return next(iter(self.categories), "")

    @property
    def lesson(self) -> tuple[bytes, str | None]:
        """What training takes from it."""
        return self.embedding, None if self.origin == "model" else self.top_category


ARTICLES = select(*(classifications.c[each.name] for each in fields(ClassifiedArticle))).where(
    ~classifications.c.deleted
)
_CORRECTIONS = select(corrections.c.article, corrections.c.categories)


def change_log(database: Database) -> ChangeLog[ClassificationChange]:
    c = classifications.c
    labelled = (c.origin != "model").label("labelled")
    rows: Any = select(c.seq, c.id, c.deleted, c.categories, labelled, c.story, c.embedding, c.published_at)
    return ChangeLog(CLASSIFICATIONS, database, classifications, rows=rows)


def load(connection: Connection, query: AnySelect) -> list[ClassifiedArticle]:
    """`query` narrows `ARTICLES`."""
    return [ClassifiedArticle(*row) for row in connection.execute(query)]


def by_id(connection: Connection, ids: Iterable[str]) -> dict[str, ClassifiedArticle]:
    return {row.id: ClassifiedArticle(*row) for row in select_in(connection, ARTICLES, classifications.c.id, ids)}


def before_latest(connection: Connection, articles: int) -> int:
    """The `article_seq` that this many articles have come or changed after."""
    order = classifications.c.article_seq
    return connection.scalar(ARTICLES.with_only_columns(order).order_by(order.desc()).offset(articles).limit(1)) or 0


def publish(connection: Connection, articles: Sequence[ClassifiedArticle]) -> None:
    if articles:
        numbers = next_sequence_numbers(connection, classifications, len(articles))
        rows = [
            vars(each) | {"seq": next(numbers), "deleted": each.deleted, "top_category": each.top_category}
            for each in articles
        ]
        upsert(connection, classifications, rows)


def drop_old_deletions(database: Database) -> None:
    with database.write() as connection:
        connection.execute(
            delete(classifications).where(classifications.c.deleted_at < clock.now() - TOMBSTONE_RETENTION)
        )


def corrections_of(connection: Connection, ids: Sequence[str]) -> dict[str, Weights]:
    return {row.article: row.categories for row in select_in(connection, _CORRECTIONS, corrections.c.article, ids)}


def count(connection: Connection, tally: TrainingCounter, more: int = 1) -> int:
    """Adds to a tally, and returns it."""
    total = counter(connection, tally) + more
    upsert(connection, counters, [{"name": tally, "value": total}])
    return total


def tallies(connection: Connection) -> dict[TrainingCounter, int]:
    return {tally: counter(connection, tally) for tally in get_args(TrainingCounter)}
