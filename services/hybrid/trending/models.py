"""What the trending route gives."""

from datetime import datetime

from pydantic import Field

from services.common.contracts import social
from services.common.contracts.fields import ApiModel, Time
from services.hybrid.recommendations.models import Listing, PopularityParts


class Hour(ApiModel):
    hour: datetime
    mentions: int


class TrendingStory(Listing):
    score: float
    popularity_parts: PopularityParts
    """They add up to `score`."""
    publishers: int
    mentions: int
    accounts: int
    sources: dict[str, social.SourceTalk]
    series: list[Hour]
    """Every hour of the window, oldest first."""


class TrendingStories(ApiModel):
    items: list[TrendingStory]
    since: Time
    until: Time
    """The time of the newest post that counts."""
    fallback: bool = Field(False, description="The counts could not be had, so the order is by current popularity.")
