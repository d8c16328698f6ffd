"""The routes for lists. They are the busiest, so they avoid the cost of FastAPI's dependency injection."""

from fastapi import Request, Response

from services.common.auth.access import allow, api_router
from services.common.http.app import as_json, origin_of
from services.common.http.queries import QueryOf
from services.hybrid.cache.sync import loaded_cache
from services.hybrid.recommendations.list_spec import list_spec
from services.hybrid.recommendations.models import Boxes, BoxesQuery, Recommendations, RecommendationsQuery
from services.hybrid.recommendations.service import RecommendationService

router = api_router("recommendations")

_LIST, _BOXES = QueryOf(RecommendationsQuery), QueryOf(BoxesQuery)


@router.get("/v1/recommendations", response_model=Recommendations, openapi_extra=_LIST.openapi)
@allow("read", "editorial")
async def get_recommendations(request: Request) -> Response:
    """A reader's ranked list, one article a story, without what they have read. An unknown reader gets one too."""
    query = _LIST.read(request)
    editorial = (await loaded_cache(request)).editorial
    recommendations = request.app.state.components[RecommendationService]
    placement = editorial.placement(query.placement) if query.placement else None
    spec = list_spec(
        placement,
        query.reader,
        strategy=query.strategy,
        alpha=query.alpha,
        limit=query.limit,
        filters=query,
        window=query.window,
    )
    (page,) = await recommendations.page(
        query.reader, [spec], article=query.article, cursor=query.cursor, origin=origin_of(request)
    )
    return as_json(page)


@router.get("/v1/boxes", response_model=Boxes, openapi_extra=_BOXES.openapi)
@allow("read", "editorial")
async def get_boxes(request: Request) -> Response:
    """Fill several placements for one page, with no story twice outside charts. An earlier box chooses first."""
    query = _BOXES.read(request)
    editorial = (await loaded_cache(request)).editorial
    recommendations = request.app.state.components[RecommendationService]
    specs = [
        list_spec(editorial.placement(name), query.reader, filters=query, window=query.window)
        for name in query.placement
    ]
    return as_json(
        {"boxes": await recommendations.page(query.reader, specs, article=query.article, origin=origin_of(request))}
    )
