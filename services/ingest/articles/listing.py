"""Lists stored articles by publication time, for `GET /v1/articles`."""

from collections.abc import Collection

from pydantic import FiniteFloat, TypeAdapter
from sqlalchemy import BindParameter, ColumnElement, Connection, Select, bindparam, func, select, tuple_

from services.common import clock
from services.common.contracts.fields import Id, Page
from services.common.db.lookups import select_in
from services.ingest.articles.cursors import read_cursor, write_cursor
from services.ingest.articles.deduplication import url_key
from services.ingest.articles.models import ArticleCard, ArticlesQuery
from services.ingest.articles.store import RowDict
from services.ingest.tables import article_keys, articles, feeds, sightings

_SORT_KEY = TypeAdapter(tuple[FiniteFloat, Id])
_NOW: BindParameter[float] = bindparam("now", callable_=lambda: clock.now())
_IS_RELEASED = ~articles.c.deleted & (func.coalesce(articles.c.embargo_until, _NOW) <= _NOW)
_IS_VISIBLE = _IS_RELEASED & (articles.c.expires_at.is_(None) | (articles.c.expires_at > _NOW))
_CARDS = select(*(articles.c[name] for name in ArticleCard.model_fields)).where(_IS_VISIBLE)


def cards_of(connection: Connection, ids: Collection[str]) -> dict[str, RowDict]:
    """These articles' cards by id, leaving out any that are withdrawn, embargoed or expired."""
    return {row.id: row._asdict() for row in select_in(connection, _CARDS, articles.c.id, ids)}


def id_at(connection: Connection, url: str) -> str | None:
    """An article under embargo is not found, so that guessing addresses does not show what is coming."""
    found: str | None = connection.scalar(select(articles.c.id).where(_is_at(url), _IS_RELEASED))
    return found


def newest(connection: Connection, query: ArticlesQuery) -> Page[ArticleCard]:
    sort_keys = _sort_keys(query)
    order = sort_keys.selected_columns
    if query.cursor:
        sort_keys = sort_keys.where(tuple_(*order) < read_cursor(_SORT_KEY, query.cursor))
    found = connection.execute(sort_keys.order_by(*(column.desc() for column in order)).limit(query.limit + 1)).all()
    ids = [article for _, article in found[: query.limit]]
    cards = cards_of(connection, ids)
    return Page(
        items=[ArticleCard.model_validate(cards[article]) for article in ids if article in cards],
        next_cursor=write_cursor(_SORT_KEY, (found[-2][0], found[-2][1])) if len(found) > query.limit else None,
    )


def _sort_keys(query: ArticlesQuery) -> Select[float, str]:
    """The time and id of each article that is asked for, from the table that has an index in that order."""
    wanted: list[ColumnElement[bool]] = [_IS_VISIBLE]
    wanted += [articles.c[name] == value for name in ("source", "section") if (value := getattr(query, name))]
    if query.url is not None:
        wanted.append(_is_at(query.url))
    if not (query.feed or query.folder):
        return select(articles.c.published_at, articles.c.id).where(*wanted)
    # With a join in place of this subquery, the planner might scan the articles and not the sightings' index.
    is_wanted = select(articles.c.id).where(articles.c.id == sightings.c.article, *wanted).scalar_subquery()
    sort_keys = select(sightings.c.published_at, sightings.c.article).where(is_wanted.is_not(None))
    if query.folder:
        sort_keys = sort_keys.where(sightings.c.feed.in_(select(feeds.c.id).where(feeds.c.folder == query.folder)))
    return sort_keys.where(sightings.c.feed == query.feed) if query.feed else sort_keys.distinct()


def _is_at(url: str) -> ColumnElement[bool]:
    return articles.c.id.in_(select(article_keys.c.article).where(article_keys.c.key == url_key(url)))
