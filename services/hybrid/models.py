"""What the hybrid service's routes give."""

from datetime import datetime

from services.common.wire import Model, Page
from services.ranking.ranker import StrategyName


class Report(Model):
    """Another article on the same story."""

    id: str
    title: str
    url: str
    source: str | None


class Listing(Report):
    summary: str
    published_at: datetime
    section: str | None
    tags: list[str]
    author: str | None
    image: str | None
    language: str | None
    restricted: bool
    categories: dict[str, float]
    story: str
    also: list[Report]


class PopularityParts(Model):
    posts: float
    reads: float
    """From this site's own readers."""
    coverage: float
    """From the number of publishers that report the story."""


class Recommendation(Listing):
    score: float
    """The strategy's own measure. For `hybrid` it is α · popularity + (1 − α) · personal."""
    popularity: float
    """From 0 to 1, where 1 is the most popular live article."""
    popularity_parts: PopularityParts
    """They add up to `popularity`."""
    personal: float
    """From 0 to 1, where 1 is the live article that best matches the reader's categories."""
    reason: str


class Recommendations(Page[Recommendation]):
    id: str
    strategy: StrategyName
