"""The busiest routes, which therefore take their parameters and parts without FastAPI's help."""

from fastapi import Request, Response

from services.common.access import allow, api_router
from services.common.service import as_json
from services.hybrid.briefs import brief_for
from services.hybrid.lists import Lists
from services.hybrid.models import Boxes, BoxesQuery, ListQuery, Recommendations
from services.hybrid.queries import QueryOf
from services.hybrid.supply import stocked

router = api_router("recommendations")

_LIST, _BOXES = QueryOf(ListQuery), QueryOf(BoxesQuery)


@router.get("/v1/recommendations", response_model=Recommendations, openapi_extra=_LIST.openapi)
@allow("read", "editorial")
async def get_recommendations(request: Request) -> Response:
    """A reader's ranked list, one article a story, without what they have read. An unknown reader gets one too."""
    query, desk, lists = _LIST.read(request), (await stocked(request)).desk, request.app.state.parts[Lists]
    placement = desk.placement(query.placement) if query.placement else None
    brief = brief_for(
        placement, query.reader, strategy=query.strategy, alpha=query.alpha, limit=query.limit, filters=query
    )
    (page,) = await lists.page(query.reader, [brief], article=query.article, cursor=query.cursor)
    return as_json(page)


@router.get("/v1/boxes", response_model=Boxes, openapi_extra=_BOXES.openapi)
@allow("read", "editorial")
async def get_boxes(request: Request) -> Response:
    """Fill several placements for one page, with no story twice. An earlier box has the first choice."""
    query, desk, lists = _BOXES.read(request), (await stocked(request)).desk, request.app.state.parts[Lists]
    briefs = [brief_for(desk.placement(name), query.reader, filters=query) for name in query.placement]
    return as_json({"boxes": await lists.page(query.reader, briefs, article=query.article)})
