"""The route for trending stories."""

from typing import Annotated

from fastapi import Query, Response

from services.common.auth.access import allow, api_router
from services.common.clock import HOUR
from services.common.http.app import component
from services.hybrid.trending.models import TrendingStories
from services.hybrid.trending.service import TrendingService
from services.hybrid.windows import Window, seconds_of

router = api_router("trending")


@router.get("/v1/trending")
@allow("read")
async def get_trending(
    trending: Annotated[TrendingService, component(TrendingService)],
    response: Response,
    window: Annotated[Window, Query(description="Such as 1h, 24h or 7d.")] = "24h",
    category: Annotated[str | None, Query(max_length=100)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> TrendingStories:
    """The most talked-about stories. They are the same for everyone, and may be cached."""
    stories = await trending.stories(int(seconds_of(window) / HOUR), category or None, limit)
    response.headers["Cache-Control"] = "no-store" if stories.fallback else "public, max-age=30"
    # A shared cache must not answer those who have no key.
    response.headers["Vary"] = "Authorization"
    return stories
