"""The request and response models of the feed routes."""

import re
from contextlib import suppress
from typing import Annotated, Literal

import httpx
from pydantic import AfterValidator, Field

from services.common.contracts.fields import STORABLE, ApiModel, Time
from services.common.http.versions import Versioned
from services.ingest.articles.models import ShortText
from services.ingest.formats.markup import web_address

FeedStatus = Literal["new", "ok", "failing", "gone"]


def feed_address(typed: str) -> str:
    """An address as people type or paste it: `example.com` and `feed://example.com/rss` will do."""
    text = re.sub(r"(?i)^feed:(//)?", "", typed.strip())
    has_scheme = re.match(r"(?i)[a-z][a-z0-9+-]*:(?!\d+(/|$))", text)
    if url := web_address(text if has_scheme else f"https://{text}"):
        with suppress(httpx.InvalidURL, ValueError):
            parsed = httpx.URL(url)
            if "%" not in parsed.host and (parsed.port or 0) < 2**16:
                return str(parsed.copy_with(fragment=None))
    raise ValueError("should be the http:// or https:// address of a feed or a site")


class FeedIn(ApiModel):
    url: Annotated[str, STORABLE, AfterValidator(feed_address)]
    """A feed's address, or that of a site that has one."""
    title: ShortText | None = None
    """By default the feed's own."""
    folder: ShortText | None = None
    section: ShortText | None = None
    """Given to its articles. The classifier learns from a section that is named after a category."""
    full_text: bool = True
    """Read the article's page when the feed has only a teaser."""


class FeedPatch(ApiModel):
    """Only the fields that are given change."""

    title: ShortText | None = None
    folder: ShortText | None = None
    section: ShortText | None = None
    full_text: bool = True


class Feed(Versioned):
    editable_fields = tuple(FeedPatch.model_fields)

    id: str
    url: str
    """Where it is polled, with any name and password hidden. Only the admin sees a path or query that may be secret."""
    added_url: str
    """What was typed, before discovery and redirects."""
    title: str | None
    site_url: str | None
    folder: str | None
    section: str | None
    full_text: bool
    status: FeedStatus
    articles: int
    newest_article_at: Time | None
    """Shows a feed that still answers but has stopped publishing."""
    failures: int
    """Failed polls since the last success."""
    last_error: str | None
    last_attempt_at: Time | None
    last_success_at: Time | None
    next_attempt_at: Time | None
    """Null once the publisher has said that the feed is gone."""


class FeedName(ApiModel):
    id: str
    title: str | None
    folder: str | None


class Subscribed(ApiModel):
    added: int
    known: int
    """Those that were there already."""
    problems: list[str] = Field(default_factory=list)


class FeedImported(ApiModel):
    title: str
    items: int
    created: int
    updated: int
    skipped: int
    """Items with no text or no link."""
