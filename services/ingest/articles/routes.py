from typing import Annotated

from fastapi import Query
from pydantic import FiniteFloat, TypeAdapter
from sqlalchemy import select

from services.common.access import CallerDep, allow, api_router
from services.common.publishing import WAITABLE
from services.common.service import ContextDep, provided
from services.common.wire import Id, Page
from services.ingest.articles import identity, posting, store, visibility
from services.ingest.articles.cursors import read_cursor, write_cursor
from services.ingest.articles.models import Article, ArticleCard, ArticlesIn, Name, SearchResults, Stored
from services.ingest.articles.search import Archive, SearchQuery
from services.ingest.tables import article_keys

router = api_router("articles")
internal = api_router()

_PLACE = TypeAdapter(tuple[FiniteFloat, Id])


@router.post("/v1/articles", dependencies=[WAITABLE])
@allow("articles")
def post_articles(body: ArticlesIn, context: ContextDep) -> Stored:
    """Add articles, or replace those whose id is known. A replaced article keeps its clicks and score."""
    return posting.post(context.database, body.articles)


@router.get("/v1/articles")
@allow("read")
def list_articles(
    context: ContextDep,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 50,
    cursor: str | None = None,
    feed: Id | None = None,
    folder: Name | None = None,
    source: Name | None = None,
    section: Name | None = None,
) -> Page[ArticleCard]:
    """The archive, newest first, without what is withdrawn, embargoed or expired."""
    before = read_cursor(_PLACE, cursor) if cursor else None
    equal = {name: value for name, value in {"source": source, "section": section}.items() if value}
    with context.database.read() as connection:
        cards = store.newest(connection, limit=limit + 1, before=before, feed=feed, folder=folder, equal=equal)
    last = cards[limit - 1] if len(cards) > limit else None
    return Page(items=cards[:limit], next_cursor=write_cursor(_PLACE, (last.published_at, last.id)) if last else None)


@router.get("/v1/articles/{article:path}")
@allow("read")
def get_article(article: Id, context: ContextDep, caller: CallerDep) -> Article:
    """One article with its text. Only the newsroom sees it under embargo or expired, or sees a restricted body."""
    with context.database.read() as connection:
        return visibility.shown_to(caller, store.article_of(connection, article), asked_as=article)


@router.delete("/v1/articles/{article:path}", status_code=204, dependencies=[WAITABLE])
@allow("articles")
def withdraw_article(article: Id, context: ContextDep) -> None:
    """Take an article out of every list and erase its text. No feed brings it back; posting it again does."""
    with context.database.write() as connection:
        store.withdraw(connection, article)


@router.get("/v1/search")
@allow("read")
def search(
    query: Annotated[SearchQuery, Query()], archive: Annotated[Archive, provided(Archive)], caller: CallerDep
) -> SearchResults:
    """Search the whole archive. Repeat a filter to allow any of its values."""
    return archive.search(query, in_restricted_bodies=caller.sees_restricted)


@internal.get("/internal/ingest/article")
def article_at(url: str, context: ContextDep) -> str | None:
    """The id of the article that has, or once had, this address."""
    with context.database.read() as connection:
        found: str | None = connection.scalar(
            select(article_keys.c.article).where(article_keys.c.key == identity.url_key(url))
        )
    return found
