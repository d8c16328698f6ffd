from typing import Annotated

from fastapi import Query
from fastapi.concurrency import run_in_threadpool

from services.common.auth.access import CallerDep, allow, api_router
from services.common.categories import require_known
from services.common.changefeed.publisher import WAITABLE
from services.common.contracts.fields import Id, Page
from services.common.http.app import ContextDep, component
from services.ingest.articles import from_api, listing, store, visibility
from services.ingest.articles.models import (
    Article,
    ArticleCard,
    ArticlesIn,
    ArticlesQuery,
    SearchQuery,
    SearchResults,
    Stored,
)
from services.ingest.articles.search import ArticleSearch

router = api_router("articles")
internal = api_router()


@router.post("/v1/articles", dependencies=[WAITABLE])
@allow("articles")
def post_articles(body: ArticlesIn, context: ContextDep) -> Stored:
    """Add articles, or replace those whose id is known. A replaced article keeps its clicks and score."""
    return from_api.post(context.database, body.articles)


@router.get("/v1/articles")
@allow("read")
def list_articles(query: Annotated[ArticlesQuery, Query()], context: ContextDep) -> Page[ArticleCard]:
    """The archive, newest first, without what is withdrawn, embargoed or expired."""
    with context.database.read() as connection:
        return listing.newest(connection, query)


@router.get("/v1/articles/{article:path}")
@allow("read")
def get_article(article: Id, context: ContextDep, caller: CallerDep) -> Article:
    """One article with its text. Only the newsroom sees it under embargo or expired, or sees a restricted body."""
    with context.database.read() as connection:
        return visibility.visible_article(caller, store.article_of(connection, article), requested_id=article)


@router.delete("/v1/articles/{article:path}", status_code=204, dependencies=[WAITABLE])
@allow("articles")
def withdraw_article(article: Id, context: ContextDep) -> None:
    """Take an article out of every list and erase its text. No feed brings it back; posting it again does."""
    with context.database.write() as connection:
        store.withdraw(connection, article)


@router.get("/v1/search")
@allow("read")
async def search(
    query: Annotated[SearchQuery, Query()],
    article_search: Annotated[ArticleSearch, component(ArticleSearch)],
    caller: CallerDep,
    context: ContextDep,
) -> SearchResults:
    """Search the whole archive. Repeat a filter to allow any of its values."""
    results = await run_in_threadpool(article_search.search, query, in_restricted_bodies=caller.sees_restricted)
    if not results.total:
        await require_known([name for name in query.category if name], context.service_client)
    return results


@internal.get("/internal/ingest/article")
def article_at(url: str, context: ContextDep) -> str | None:
    """The id of the article that has, or once had, this address."""
    with context.database.read() as connection:
        return listing.id_at(connection, url)
