"""The classifier's SQL."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from sqlalchemy import Connection, delete, select

from services.classifier.categories.labels import LabelOrigin
from services.classifier.learning.predictors import CategoryWeights
from services.classifier.tables import classifications, corrections
from services.common import clock
from services.common.changefeed.change_log import TOMBSTONE_RETENTION, ChangeLog, counter, next_sequence_numbers
from services.common.contracts.topics import CLASSIFICATIONS, ClassificationChange
from services.common.db.database import Database, upsert
from services.common.db.lookups import AnySelect, select_in
from services.common.tables import counters
from services.common.text.embedding import Vectors, unpack_embedding

# The stored names of the counters that tell the trainer when a new model is due.
TrainingCounter = Literal["lessons", "corrected", "requested"]
EXAMPLES_CHANGED: TrainingCounter = "lessons"
CORRECTIONS_CHANGED: TrainingCounter = "corrected"
RETRAINS_REQUESTED: TrainingCounter = "requested"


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
    given: CategoryWeights = field(default_factory=dict)
    embedding: bytes = b""
    embedder: str = ""
    story: str = ""
    categories: CategoryWeights = field(default_factory=dict)
    origin: LabelOrigin = "model"
    former_categories: list[str] = field(default_factory=list)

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
    def training_example(self) -> tuple[bytes, str | None]:
        """Its embedding and its label, if a person gave one. When these change, the training set does."""
        return self.embedding, None if self.origin == "model" else self.top_category


ARTICLES = select(*(classifications.c[each.name] for each in fields(ClassifiedArticle))).where(
    ~classifications.c.deleted
)
_CORRECTIONS = select(corrections.c.article, corrections.c.categories)


def change_log(database: Database) -> ChangeLog[ClassificationChange]:
    c = classifications.c
    labelled = (c.origin != "model").label("labelled")
    rows: Any = select(
        *c["seq", "id", "deleted", "categories", "former_categories", "story", "embedding", "published_at"], labelled
    )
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


def corrections_of(connection: Connection, ids: Sequence[str]) -> dict[str, CategoryWeights]:
    return {row.article: row.categories for row in select_in(connection, _CORRECTIONS, corrections.c.article, ids)}


def increment(connection: Connection, name: TrainingCounter, by: int = 1) -> int:
    """Add to a counter, and return its new value."""
    total = counter(connection, name) + by
    upsert(connection, counters, [{"name": name, "value": total}])
    return total


def training_counters(connection: Connection) -> dict[TrainingCounter, int]:
    return {name: counter(connection, name) for name in get_args(TrainingCounter)}
