"""Extracts a web page's article, and finds the feeds that the page advertises."""

import logging
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from services.common.errors import FormatError
from services.ingest.formats import html_limits, markup
from services.ingest.formats.items import BODY_LENGTH

# It logs an error for every odd page, and we report those ourselves.
logging.getLogger("trafilatura").setLevel(logging.CRITICAL)

MAX_TAGS = 100_000

_FEED_TYPE = re.compile(r"application/(rss\+xml|atom\+xml|rdf\+xml|feed\+json)", re.IGNORECASE)
_FEED_LINK = re.compile(r"(/(feed|rss|atom)/?|\.(rss|atom)|(feed|rss|atom)\.(xml|json))$", re.IGNORECASE)
# In a script, `i<n` would look like the start of a tag.
_SCRIPT = re.compile(rb"<script\b[^<>]{0,1000}>.*?(?:</script|\Z)", re.IGNORECASE | re.DOTALL)
_USUAL_PLACES = ("feed", "/feed", "/rss", "/feed.xml", "/rss.xml", "/atom.xml", "/index.xml", "/feed.json")


@dataclass(frozen=True, kw_only=True)
class ExtractedPage:
    body: str
    metadata: dict[str, str | None]
    """Descriptive fields, by their names in `CardFields`. They fill in what the feed left out."""


def extract_article(document: bytes, *, url: str) -> ExtractedPage:
    # trafilatura is slow to import, so a site that fetches no pages never loads it.
    import trafilatura
    from trafilatura.settings import Document

    tree = _tree(document)
    if tree is None:
        raise FormatError("The link does not lead to a web page.")
    language = markup.language_code(tree.get("lang"))
    found = trafilatura.bare_extraction(
        tree,
        url=url,
        favor_precision=True,
        include_comments=False,
        with_metadata=True,
        date_extraction_params={"extensive_search": False},
    )
    if not isinstance(found, Document) or not found.text:
        raise FormatError("The page holds no article text.")
    return ExtractedPage(
        body=markup.paragraphs(found.text[:BODY_LENGTH]),
        metadata={
            "author": markup.shortened(markup.one_line(found.author or "").replace(";", ","), 256) or None,
            "image": markup.web_address(found.image, base=url),
            "language": language,
        },
    )


def feed_candidates(document: bytes, *, url: str) -> list[str]:
    """Where this page's feed may be, likeliest first; nothing if the document is not a page."""
    tree = _tree(document)
    if tree is None:
        return []
    base = markup.web_address(next(iter(tree.xpath("//base/@href")), url), base=url) or url
    declared = [link for link in tree.iter("link") if _FEED_TYPE.match(link.get("type", "").strip())]
    declared.sort(key=lambda link: "comments" in f"{link.get('title')} {link.get('href')}".lower())
    linked = [href for href in tree.xpath("//a/@href") if _FEED_LINK.search(href)]
    links = [link.get("href") for link in declared[:3]] + linked[:2] + [urljoin(url, one) for one in _USUAL_PLACES]
    return list(dict.fromkeys(filter(None, (markup.web_address(link, base=base) for link in links))))


def _tree(document: bytes) -> Any:
    """lxml copies no formatting tags and limits nesting itself, so pages need only these two limits."""
    import trafilatura

    if document.count(b"<") - document.count(b"</") > MAX_TAGS:
        raise FormatError(f"The page has over {MAX_TAGS:,} tags.")
    if html_limits.has_crowded_tag(_SCRIPT.sub(b"", document).decode("latin-1")):
        raise FormatError(f"The page has a tag with over {html_limits.MAX_ATTRIBUTES} attributes.")
    return trafilatura.load_html(document)
