from typing import Annotated, Any

import orjson
from fastapi import Query, Response

from services.common.access import allow, api_router
from services.common.service import provided
from services.hybrid.briefs import brief_for
from services.hybrid.lists import Lists
from services.hybrid.models import Boxes, BoxesQuery, ListQuery, Recommendations
from services.hybrid.supply import NewsstandDep

router = api_router("recommendations")

ListsDep = Annotated[Lists, provided(Lists)]


@router.get("/v1/recommendations", response_model=Recommendations)
@allow("read", "editorial")
async def get_recommendations(
    query: Annotated[ListQuery, Query()], lists: ListsDep, newsstand: NewsstandDep
) -> Response:
    """A reader's ranked list, one article a story, without what they have read. An unknown reader gets one too."""
    placement = newsstand.desk.placement(query.placement) if query.placement else None
    brief = brief_for(
        placement, query.reader, strategy=query.strategy, alpha=query.alpha, limit=query.limit, filters=query
    )
    (page,) = await lists.page(query.reader, [brief], article=query.article, cursor=query.cursor)
    return as_json(page)


@router.get("/v1/boxes", response_model=Boxes)
@allow("read", "editorial")
async def get_boxes(query: Annotated[BoxesQuery, Query()], lists: ListsDep, newsstand: NewsstandDep) -> Response:
    """Fill several placements for one page, with no story twice. An earlier box has the first choice."""
    briefs = [brief_for(newsstand.desk.placement(name), query.reader, filters=query) for name in query.placement]
    return as_json({"boxes": await lists.page(query.reader, briefs, article=query.article)})


def as_json(reply: dict[str, Any]) -> Response:
    return Response(orjson.dumps(reply), media_type="application/json")
