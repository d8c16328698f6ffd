from datetime import datetime

from pydantic import Field

from services.common import talk
from services.common.wire import Model, Time
from services.hybrid.models import Listing, PopularityParts


class Hour(Model):
    hour: datetime
    mentions: int


class TrendingStory(Listing):
    score: float
    popularity_parts: PopularityParts
    """They add up to `score`."""
    publishers: int
    mentions: int
    accounts: int
    sources: dict[str, talk.SourceTalk]
    series: list[Hour]
    """Every hour of the window, oldest first."""


class TrendingStories(Model):
    items: list[TrendingStory]
    since: Time
    until: Time
    """The time of the newest post that counts."""
    fallback: bool = Field(False, description="The counts could not be had, so the order is by current popularity.")
