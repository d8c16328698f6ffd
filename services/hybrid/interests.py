"""A reader's interests in the similarity tree."""

from typing import Annotated

from fastapi import Query

from services.common.access import allow, api_router
from services.common.service import provided
from services.common.wire import Id, Model, Time
from services.hybrid.lists import Lists
from services.hybrid.models import Report
from services.hybrid.newsstand import Newsstand
from services.ranking.arrays import Mask, Rows
from services.ranking.interests import MAX_INTERESTS

router = api_router("recommendations")

EXAMPLES = 3


class Interest(Model):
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


class Interests(Model):
    items: list[Interest]


@router.get("/v1/interests")
@allow("own", "editorial")
async def get_interests(
    reader: Id,
    lists: Annotated[Lists, provided(Lists)],
    newsstand: Annotated[Newsstand, provided(Newsstand)],
    limit: Annotated[int, Query(ge=1, le=MAX_INTERESTS)] = 10,
) -> Interests:
    """The groups of similar articles in which a reader's reads gather, most relevant first. `tree` lists from these."""
    ask, visible = newsstand.ask(await lists.tastes.of(reader)), newsstand.visible()

    def reports(rows: Rows, allowed: Mask) -> list[Report]:
        return [Report.model_validate(newsstand.listings[row]) for row in rows[allowed[rows]][:EXAMPLES].tolist()]

    return Interests(
        items=[
            Interest(
                keywords=interest.keywords(),
                relevance=interest.relevance,
                articles=len(interest.articles),
                reads=len(interest.reads),
                newest=ask.catalog.published[interest.articles].max(),
                read=reports(interest.reads, visible),
                unread=reports(interest.newest_first, ask.unread),
            )
            for interest in ask.interests[:limit]
        ]
    )
