"""A feed and its items, whatever dialect they came in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urljoin

from services.common import clock
from services.common.errors import FormatError
from services.common.importing.dates import parse_date
from services.ingest.formats import markup

SUMMARY_LENGTH = 600
TITLE_LENGTH = 500
BODY_LENGTH = 500_000
MAX_TAGS = 50


@dataclass(frozen=True, kw_only=True)
class Item:
    guid: str | None
    url: str
    title: str
    summary: str = ""
    body: str = ""
    body_html: str = ""
    published_at: datetime | None = None
    updated_at: datetime | None = None
    metadata: dict[str, str | None] = field(default_factory=dict)
    """Descriptive fields other than the tags, by their names in `CardFields`."""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ParsedFeed:
    title: str
    site_url: str | None
    self_url: str | None
    items: list[Item]
    skipped: int = 0
    ttl_minutes: int | None = None


@dataclass(kw_only=True)
class RawItem:
    """An item's fields as the publisher wrote them. `summary` and `content` are HTML."""

    guid: str = ""
    links: list[str] = field(default_factory=list)
    title: str = ""
    summary: str = ""
    content: str = ""
    published: str = ""
    updated: str = ""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    """The values of each plain descriptive field, by its name in `CardFields`. They are joined into one line."""
    images: list[str] = field(default_factory=list)
    language: str = ""
    tags: list[str] = field(default_factory=list)

    def cleaned(self, *, base: str, feed_url: str, site_url: str | None, day_first: bool | None) -> Item | None:
        """The item as plain text and safe HTML, or None if it has no text or no link."""
        guid = markup.one_line(self.guid)
        url = without_feed_url(_first_address(self.links, base) or markup.web_address(guid) or site_url or "", feed_url)
        teaser_html = markup.sanitised(self.summary[:BODY_LENGTH], base=url or base)
        body_html = markup.sanitised(self.content[:BODY_LENGTH], base=url or base) if self.content else teaser_html
        teaser, body = markup.text_of(teaser_html), markup.text_of(body_html)
        summary = summary_of(teaser or body)
        title = markup.shortened(markup.headline(self.title), TITLE_LENGTH) or markup.shortened(summary, 100)
        if not url or not title:
            return None
        has_more = len(markup.one_line(body)) > len(summary)
        updated_at = _date(self.updated, day_first)
        return Item(
            guid=guid or None,
            url=url,
            title=title,
            summary=summary,
            body=body if has_more else "",
            body_html=body_html if has_more else "",
            published_at=_date(self.published, day_first) or updated_at,
            updated_at=updated_at,
            metadata={
                **{name: _joined(values) for name, values in self.metadata.items()},
                "image": _first_address(self.images, url) or markup.first_image(teaser_html + body_html),
                "language": markup.language_code(self.language),
            },
            tags=_names(self.tags)[:MAX_TAGS],
        )


def without_feed_url(link: str, feed_url: str) -> str:
    """Replace a link to the feed itself with its host's home page, because a feed's address may hold a secret."""
    page, mark, anchor = link.partition("#")
    return urljoin(feed_url, "/") + mark + anchor if feed_url and page == feed_url else link


def summary_of(text: str) -> str:
    text = re.sub(r"\n\nThe post [^\n]* appeared first on [^\n]*$", "", text[: 8 * SUMMARY_LENGTH])
    text = re.sub(r"(?i)(^|\s)(continue reading|read more)\s?(\.\.\.|…|»|→)$", "", text)
    return markup.shortened(markup.one_line(text[: 2 * SUMMARY_LENGTH]), SUMMARY_LENGTH)


def _first_address(links: list[str], base: str) -> str | None:
    return next(filter(None, (markup.web_address(link, base=base) for link in links)), None)


def _date(text: str, day_first: bool | None) -> datetime | None:
    """A garbled zone or time is dropped. Being hours out is better than no date, which makes old news look new."""
    time = re.search(r"[ T]\d\d?:\d\d", text)
    for part in (text, text[: time.end()], text[: time.start()]) if time else (text,):
        with suppress(FormatError):
            moment = parse_date(part, day_first=day_first)
            # Publishing systems write the Unix epoch for "no date".
            return None if abs(moment.timestamp()) <= clock.DAY else moment
    return None


def _joined(values: Iterable[str]) -> str | None:
    return markup.shortened(", ".join(_names(values)), 256) or None


def _names(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (markup.headline(text)[:256] for text in texts))))
