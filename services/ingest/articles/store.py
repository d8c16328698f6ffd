"""The articles table. Every change goes through `save`, which numbers it for the followers."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, case, delete, exists, select, update

from services.common import clock
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.contracts.topics import ArticleChange
from services.common.db.database import upsert
from services.common.db.lookups import select_in
from services.common.errors import NotFoundError
from services.ingest.articles.models import Article
from services.ingest.formats.markup import as_html
from services.ingest.tables import article_keys, articles, pages, sightings

RowDict = dict[str, Any]

# These last until a request names them, so that a correction that leaves them out does not publish the text.
ACCESS_FIELDS = ("restricted", "embargo_until")

_BLANK: RowDict = (
    dict.fromkeys(column.name for column in articles.c)
    | dict.fromkeys(("url", "title", "summary", "body", "body_html"), "")
    | {"tags": [], "feeds": [], "restricted": False, "deleted": False}
)
_ARTICLES, _KEYS = select(articles), select(article_keys)
# A feed's articles are listed by their sightings, so those must keep their article's date.
_UPDATE_SIGHTING_DATES = (
    update(sightings)
    .where(sightings.c.article == bindparam("id"), sightings.c.published_at != bindparam("at"))
    .values(published_at=bindparam("at"))
)
# A purge takes an article's keys at once, while a withdrawal leaves them.
_HAS_KEYS = exists().where(article_keys.c.article == articles.c.id)
_WITHDRAWN = case(
    (articles.c.deleted & articles.c.replaced_by.is_(None), ~articles.c.from_feed | _HAS_KEYS), else_=False
)
CHANGES = select(
    *(each for each in articles.c if each.name in ArticleChange.model_fields), _WITHDRAWN.label("withdrawn")
)


def new_row(**columns: Any) -> RowDict:
    return _BLANK | columns


def tombstone(row: RowDict, *, replaced_by: str | None = None) -> RowDict:
    """A withdrawn article's row, with just enough to tell followers and to keep a feed from bringing it back."""
    kept = {name: row[name] for name in ("id", "from_feed", "published_at", "arrived_at", "updated_at", *ACCESS_FIELDS)}
    return new_row(**kept, deleted=True, deleted_at=clock.now(), replaced_by=replaced_by)


def rows_of(connection: Connection, ids: Iterable[str]) -> dict[str, RowDict]:
    return {row.id: row._asdict() for row in select_in(connection, _ARTICLES, articles.c.id, ids)}


def save(connection: Connection, rows: Collection[RowDict]) -> None:
    if rows:
        numbers = next_sequence_numbers(connection, articles, len(rows))
        upsert(connection, articles, [row | {"seq": next(numbers)} for row in rows])
    if carried := [{"id": row["id"], "at": row["published_at"]} for row in rows if row["seq"] and row["feeds"]]:
        connection.execute(_UPDATE_SIGHTING_DATES, carried)


def articles_by_key(connection: Connection, keys: Iterable[int]) -> dict[int, str]:
    return {row.key: row.article for row in select_in(connection, _KEYS, article_keys.c.key, keys)}


def save_keys(connection: Connection, keys: Mapping[int, str]) -> None:
    upsert(connection, article_keys, [{"key": key, "article": article} for key, article in keys.items()])


def withdraw(connection: Connection, article: str) -> None:
    row = _current(connection, article)
    if not row["deleted"]:
        save(connection, [tombstone(row)])
        drop_from_feeds(connection, [row["id"]])


def drop_from_feeds(connection: Connection, ids: Collection[str]) -> None:
    for table in (pages, sightings):
        connection.execute(delete(table).where(table.c.article.in_(ids)))


def article_of(connection: Connection, article: str) -> Article:
    row = _current(connection, article)
    if row["deleted"]:
        raise NotFoundError(f'The article "{article}" was withdrawn, or has passed the retention period.')
    return Article.model_validate(row | {"body_html": row["body_html"] or as_html(row["body"])})


def _current(connection: Connection, article: str) -> RowDict:
    row = rows_of(connection, [article]).get(article)
    if not row:
        raise NotFoundError(f'There is no article "{article}".')
    return _current(connection, row["replaced_by"]) if row["replaced_by"] else row
