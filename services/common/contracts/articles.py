"""What every list, search and follower is told of an article."""

from services.common.contracts.fields import ApiModel


class CardFields(ApiModel):
    """Times are left to the subclasses, as services exchange seconds and callers get ISO 8601."""

    id: str
    title: str
    url: str
    summary: str
    source: str | None
    """The publisher."""
    section: str | None
    tags: list[str]
    author: str | None
    image: str | None
    language: str | None
    restricted: bool
    """Behind the paywall."""
    feeds: list[str]
    """The ids of the feeds that carry it."""
