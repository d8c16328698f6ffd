"""What the hybrid service's routes take and give."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from services.common.contracts.articles import CardFields
from services.common.contracts.fields import ApiModel, Id, Page
from services.hybrid.editorial.models import Alpha, Limit, Slug
from services.hybrid.filters import Filters
from services.hybrid.recommendations.cursors import MAX_LENGTH
from services.hybrid.windows import Window
from services.ranking.strategies import StrategyName

MAX_BOXES = 20


class PageQuery(Filters):
    reader: Id | None = None
    """With a reader's token, leave it out."""
    article: Id | None = None
    """The article on whose page the list will stand. Its story is left out; `related` and `learned` use it."""
    window: Window | None = None
    """Over which `most-read` counts readers, from 1h to 7d. By default the placement's."""


class RecommendationsQuery(PageQuery):
    placement: Slug | None = None
    """A named box. The request's filters narrow its own, and `strategy`, `alpha` and `limit` replace its own."""
    strategy: StrategyName | None = None
    """By default the best one, `learned`."""
    alpha: Alpha | None = None
    """Popularity's share of the blend. Implies `hybrid`."""
    limit: Limit | None = None
    """By default 10."""
    cursor: Annotated[str, Field(max_length=MAX_LENGTH)] | None = None
    """The `next_cursor` of the page before."""


class BoxesQuery(PageQuery):
    placement: list[Slug] = Field(min_length=1, max_length=MAX_BOXES)
    """Once for each box."""


class Report(ApiModel):
    """Another article on the same story."""

    id: str
    title: str
    url: str
    source: str | None


class Listing(CardFields):
    published_at: datetime
    categories: dict[str, float]
    former_categories: tuple[str, ...] = ()
    """Those that it was in, and that the taxonomy no longer has. Filters, rules and mutes on them still cover it."""
    story: str
    also: list[Report]


class PopularityParts(ApiModel):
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
    """Why it is here, in words for the reader."""
    pinned: bool
    """An editor put it in this place, and its `score` is 0."""
    reads: int | None = None
    """In a `most-read` list, how many people read it within the window."""


class Degradable(ApiModel):
    fallback: bool
    """True when part of the system is not answering, and this is the best list that can be made without it."""
    unavailable: list[str]
    """Those parts: `solr`, `database`, or the names of services."""


class Recommendations(Degradable, Page[Recommendation]):
    id: str
    """Send it whole as the `list_id` of the events that come of this list. It is signed, and grows with the list."""
    placement: str | None
    title: str
    """The placement's heading."""
    experiment: str | None
    variant: str | None
    strategy: StrategyName
    window: str | None = None
    """In a `most-read` list, the window that its items' `reads` are counted in."""


class Boxes(ApiModel):
    boxes: list[Recommendations]
    """In the order that they were asked for."""
