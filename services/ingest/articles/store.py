"""The articles table. Every change goes through `save`, which numbers it for the followers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, delete, func, select, tuple_

from services.common import clock
from services.common.changes import take_numbers
from services.common.database import upsert
from services.common.errors import NotFoundError
from services.ingest.articles.models import Article, ArticleCard
from services.ingest.formats.markup import as_html
from services.ingest.tables import article_keys, articles, feeds, pages, sightings

T = TypeVar("T")
Row = dict[str, Any]

_BLANK: Row = (
    dict.fromkeys(column.name for column in articles.c)
    | dict.fromkeys(("url", "title", "summary", "body", "body_html"), "")
    | {"tags": [], "feeds": [], "restricted": False, "deleted": False}
)
_CARDS = select(*(articles.c[name] for name in ArticleCard.model_fields))


def new_row(**columns: Any) -> Row:
    return _BLANK | columns


def emptied(row: Row, *, replaced_by: str | None = None) -> Row:
    """What stays of a withdrawn article: enough to tell followers, and to keep a feed from bringing it back."""
    kept = {name: row[name] for name in ("id", "from_feed", "published_at", "arrived_at", "updated_at")}
    return new_row(**kept, deleted=True, deleted_at=clock.now(), replaced_by=replaced_by)


def in_chunks(values: Iterable[T]) -> Iterator[list[T]]:
    """Databases limit the parameters of one statement."""
    listed = list(values)
    return (listed[start : start + 5000] for start in range(0, len(listed), 5000))


def rows_of(connection: Connection, ids: Iterable[str]) -> dict[str, Row]:
    queries = (select(articles).where(articles.c.id.in_(chunk)) for chunk in in_chunks(ids))
    return {row.id: row._asdict() for query in queries for row in connection.execute(query)}


def save(connection: Connection, rows: Collection[Row]) -> None:
    if rows:
        numbers = take_numbers(connection, articles, len(rows))
        upsert(connection, articles, [row | {"seq": next(numbers)} for row in rows])


def known_by(connection: Connection, keys: Iterable[int]) -> dict[int, str]:
    queries = (select(article_keys).where(article_keys.c.key.in_(chunk)) for chunk in in_chunks(keys))
    return {row.key: row.article for query in queries for row in connection.execute(query)}


def remember(connection: Connection, keys: Mapping[int, str]) -> None:
    upsert(connection, article_keys, [{"key": key, "article": article} for key, article in keys.items()])


def withdraw(connection: Connection, article: str) -> None:
    row = _current(connection, article)
    if not row["deleted"]:
        save(connection, [emptied(row)])
        for table in (pages, sightings):
            connection.execute(delete(table).where(table.c.article == row["id"]))


def article_of(connection: Connection, article: str) -> Article:
    row = _current(connection, article)
    if row["deleted"]:
        raise NotFoundError(f'The article "{article}" was withdrawn, or has passed the retention period.')
    return Article.model_validate(row | {"body_html": row["body_html"] or as_html(row["body"])})


def cards_of(connection: Connection, ids: Collection[str]) -> dict[str, Row]:
    return {row.id: row._asdict() for row in connection.execute(_CARDS.where(articles.c.id.in_(ids), *_on_show()))}


def newest(
    connection: Connection,
    *,
    limit: int,
    before: tuple[float, str] | None,
    feed: str | None,
    folder: str | None,
    equal: Mapping[str, str],
) -> list[ArticleCard]:
    query = _CARDS.where(*_on_show(), *(articles.c[name] == value for name, value in equal.items()))
    if feed:
        query = query.where(articles.c.id.in_(select(sightings.c.article).where(sightings.c.feed == feed)))
    if folder:
        in_folder = sightings.c.feed.in_(select(feeds.c.id).where(feeds.c.folder == folder))
        query = query.where(articles.c.id.in_(select(sightings.c.article).where(in_folder)))
    if before:
        query = query.where(tuple_(articles.c.published_at, articles.c.id) < before)
    rows = connection.execute(query.order_by(articles.c.published_at.desc(), articles.c.id.desc()).limit(limit))
    return [ArticleCard.model_validate(row._asdict()) for row in rows]


def _on_show() -> list[ColumnElement[bool]]:
    now = clock.now()
    return [
        ~articles.c.deleted,
        func.coalesce(articles.c.embargo_until, now) <= now,
        func.coalesce(articles.c.expires_at, now + 1) > now,
    ]


def _current(connection: Connection, article: str) -> Row:
    row = rows_of(connection, [article]).get(article)
    if not row:
        raise NotFoundError(f'There is no article "{article}".')
    return _current(connection, row["replaced_by"]) if row["replaced_by"] else row
