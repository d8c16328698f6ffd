"""The route that shows a reader's interests in the similarity tree."""

from typing import Annotated

from fastapi import Query

from services.common.auth.access import allow, api_router
from services.common.contracts.fields import ApiModel, Id, Time
from services.common.http.app import component
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.recommendations.models import Report
from services.hybrid.recommendations.service import RecommendationService
from services.ranking.arrays import Mask, Rows
from services.ranking.tree.interests import MAX_INTERESTS

router = api_router("recommendations")

EXAMPLES = 3


class Interest(ApiModel):
    keywords: list[str]
    relevance: float
    """The share of its articles that the reader read, lowered when they are old or a like interest ranks higher."""
    articles: int
    reads: int
    newest: Time
    read: list[Report]
    """The latest reads that it rests on."""
    unread: list[Report]
    """Its newest articles."""


class Interests(ApiModel):
    items: list[Interest]


@router.get("/v1/interests")
@allow("own", "editorial")
async def get_interests(
    reader: Id,
    recommendations: Annotated[RecommendationService, component(RecommendationService)],
    article_cache: Annotated[ArticleCache, component(ArticleCache)],
    limit: Annotated[int, Query(ge=1, le=MAX_INTERESTS)] = 10,
) -> Interests:
    """The groups of similar articles in which a reader's reads gather, most relevant first. `tree` lists from these."""
    context, visible = (
        article_cache.ranking_context(await recommendations.reader_cache.of(reader)),
        article_cache.visible(),
    )

    def reports(rows: Rows, allowed: Mask) -> list[Report]:
        return [Report.model_validate(article_cache.listings[row]) for row in rows[allowed[rows]][:EXAMPLES].tolist()]

    return Interests(
        items=[
            Interest(
                keywords=interest.keywords(),
                relevance=interest.relevance,
                articles=len(interest.articles),
                reads=len(interest.reads),
                newest=context.catalog.published[interest.articles].max(),
                read=reports(interest.reads, visible),
                unread=reports(interest.newest_first, context.unread),
            )
            for interest in context.interests[:limit]
        ]
    )
