"""What the digest route takes and gives."""

from pydantic import Field

from services.common.contracts.fields import MAX_BATCH, ApiModel, Id
from services.hybrid.editorial.models import Limit, Slug
from services.hybrid.filters import Filters
from services.hybrid.recommendations.models import Degradable, Recommendation

MAX_ITEMS = 100_000


class DigestsIn(Filters):
    edition: Id
    """Names this mailing, as in `morning-2026-03-01`. Asking for an edition again gives the same lists."""
    readers: list[Id] = Field(min_length=1, max_length=MAX_BATCH)
    placement: Slug = "digest"
    limit: Limit | None = None
    """By default the placement's. One call gives 100,000 items at most."""
    preview: bool = False
    """Give the lists, but record nothing as sent."""


class Digest(ApiModel):
    reader: str
    id: str
    """The `list_id` for events that come of it."""
    experiment: str | None
    variant: str | None
    items: list[Recommendation]
    """Empty when there is nothing new for this reader."""


class Digests(Degradable):
    edition: str
    title: str
    """The placement's heading."""
    digests: list[Digest]
    """In the order of `readers`, each reader once."""
