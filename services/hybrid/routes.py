from typing import Annotated

import orjson
from fastapi import Query, Response

from services.common.access import allow, api_router
from services.common.service import provided
from services.common.wire import Id
from services.hybrid import cursors
from services.hybrid.lists import Lists
from services.hybrid.models import Recommendations
from services.ranking.ranker import StrategyName

router = api_router("recommendations")

ListsDep = Annotated[Lists, provided(Lists)]


@router.get("/v1/recommendations", response_model=Recommendations)
@allow("read", "editorial")
async def get_recommendations(
    lists: ListsDep,
    reader: Id | None = None,
    strategy: StrategyName | None = None,
    alpha: Annotated[
        float | None,
        Query(ge=0, le=1, allow_inf_nan=False, description="Popularity's share of the blend. Implies `hybrid`."),
    ] = None,
    limit: Annotated[int, Query(ge=1, le=cursors.MAX_DEPTH)] = 10,
    cursor: Annotated[str | None, Query(max_length=cursors.MAX_LENGTH)] = None,
) -> Response:
    """A reader's ranked list, one article a story, without what they have read. An unknown reader gets one too."""
    page = await lists.page(reader, strategy=strategy, alpha=alpha, limit=limit, cursor=cursor)
    return Response(orjson.dumps(page), media_type="application/json")
