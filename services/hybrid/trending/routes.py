"""The route for trending stories."""

from typing import Annotated

from fastapi import Query, Response

from services.common.auth.access import allow, api_router
from services.common.contracts.patterns import with_message
from services.common.errors import InvalidError
from services.common.http.app import component
from services.hybrid.trending.models import TrendingStories
from services.hybrid.trending.service import TrendingService

_LONGEST_WINDOW = 7 * 24

router = api_router("trending")


@router.get("/v1/trending")
@allow("read")
async def get_trending(
    trending: Annotated[TrendingService, component(TrendingService)],
    response: Response,
    window: Annotated[
        str,
        Query(
            pattern=with_message(r"^[0-9]{1,3}[hd]$", "hours or days, such as 24h or 7d"),
            description="Such as 1h, 24h or 7d.",
        ),
    ] = "24h",
    category: Annotated[str | None, Query(max_length=100)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> TrendingStories:
    """The most talked-about stories. They are the same for everyone, and may be cached."""
    hours = int(window[:-1]) * (24 if window.endswith("d") else 1)
    if not 1 <= hours <= _LONGEST_WINDOW:
        raise InvalidError("should be from 1h to 7d", field="window")
    stories = await trending.stories(hours, category or None, limit)
    response.headers["Cache-Control"] = "no-store" if stories.fallback else "public, max-age=30"
    # A shared cache must not answer those who have no key.
    response.headers["Vary"] = "Authorization"
    return stories
