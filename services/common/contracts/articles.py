"""An article's fields, as every list, search result and follower receives them.

To add a descriptive field, declare it in `CardFields` as `Annotated[str | None, Descriptive()]`. Its SQL column, its
place in `POST /v1/articles` and in file imports, and its search filter and facet all derive from that declaration.
It also needs an ingest migration and, if it has a facet, a line in the schema of Solr's `articles` core. To read it
from feeds or web pages, add it to the `metadata` that the parsers in `services.ingest.formats` return.
"""

from dataclasses import dataclass
from typing import Annotated

from services.common.contracts.fields import ApiModel


@dataclass(frozen=True, kw_only=True)
class Descriptive:
    """Marks a field that describes an article, and says how it is searched and imported."""

    facet: str | None = None
    """The name of its filter and facet in the search API. A field without one is not indexed."""
    aliases: str = ""
    """Other names for its column in an imported file, separated by spaces."""
    joins_lists: bool = False
    """Whether an imported file may give a list of values, which are then joined with commas."""


class CardFields(ApiModel):
    """Times are left to the subclasses, as services exchange seconds and callers get ISO 8601."""

    id: str
    title: str
    url: str
    summary: str
    source: Annotated[str | None, Descriptive(facet="source", aliases="publisher")]
    """The publisher."""
    section: Annotated[str | None, Descriptive(facet="section")]
    tags: Annotated[list[str], Descriptive(facet="tag", aliases="keywords")]
    author: Annotated[str | None, Descriptive(facet="author", aliases="authors byline", joins_lists=True)]
    image: Annotated[str | None, Descriptive(aliases="imageurl thumbnail")]
    language: Annotated[str | None, Descriptive(facet="language", aliases="lang")]
    restricted: bool
    """Behind the paywall."""
    feeds: list[str]
    """The ids of the feeds that carry it."""


DESCRIPTIVE_FIELDS = {
    name: marker
    for name, field in CardFields.model_fields.items()
    for marker in field.metadata
    if isinstance(marker, Descriptive)
}
# The descriptive fields that hold one optional text, as opposed to a list.
TEXT_FIELDS = [name for name in DESCRIPTIVE_FIELDS if CardFields.model_fields[name].annotation == str | None]
# Each facet's name in the search API, and the field that it counts.
FACETS = {marker.facet: name for name, marker in DESCRIPTIVE_FIELDS.items() if marker.facet}
