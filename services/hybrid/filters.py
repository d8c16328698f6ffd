"""The filters that a request or a placement can put on a list."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from services.common import clock
from services.common.categories import category_key, require_known
from services.common.contracts.fields import ApiModel, Id, Time
from services.common.http.client import ServiceClient
from services.hybrid.cache.filter_index import FilterIndex, all_of, filter_key
from services.ranking.arrays import Mask
from services.ranking.catalog.catalog import Catalog

Names = Annotated[tuple[Id, ...], Field(max_length=200)]


class Filters(ApiModel):
    """An article must pass each filter, by having any one of its values. Letter case does not matter."""

    category: Names = ()
    """The article's strongest."""
    section: Names = ()
    tag: Names = ()
    source: Names = ()
    language: Names = ()
    feed: Names = ()
    """Ids of feeds."""
    restricted: bool | None = None
    """False keeps only articles that are open to all, and true only those behind the paywall."""
    has_image: bool | None = None
    max_age_hours: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """May be longer than articles stay live, by up to 30 days."""
    since: Time | None = None
    """Published at or after. Like `max_age_hours`, it may reach past what is live."""
    until: Time | None = None
    """Published before."""

    def earliest(self) -> float | None:
        if self.max_age_hours is None:
            return self.since
        aged = clock.now() - self.max_age_hours * clock.HOUR
        return aged if self.since is None else max(aged, self.since)

    def matching(self, filter_index: FilterIndex) -> Mask | None:
        masks = [
            filter_index.mask(filter_key(kind, name) for name in names)
            for kind in ("category", "section", "tag", "source", "language", "feed")
            if (names := getattr(self, kind))
        ]
        for kind, wanted in ("restricted", self.restricted), ("has_image", self.has_image):
            if wanted is not None:
                masks.append(filter_index.mask([filter_key(kind, str(wanted))]))
        if (earliest := self.earliest()) is not None:
            masks.append(filter_index.published >= earliest)
        if self.until is not None:
            masks.append(filter_index.published < self.until)
        return all_of(*masks)


async def check_categories(
    names: Sequence[str], catalog: Catalog, service_client: ServiceClient, *, field: str = "category"
) -> None:
    """Reject unknown categories. The classifier is asked only about names that no cached article has had."""
    seen = {category_key(name) for name in catalog.category_codes.names} if names else ()
    await require_known([name for name in names if category_key(name) not in seen], service_client, field=field)
