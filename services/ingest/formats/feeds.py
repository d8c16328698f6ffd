"""Parses RSS 0.9x, 1.0 and 2.0, Atom and JSON Feed."""

import json
import logging
import re
from typing import Any
from xml.sax import SAXParseException

from services.common.errors import FormatError
from services.common.importing.dates import day_comes_first
from services.ingest.formats import markup
from services.ingest.formats.items import TITLE_LENGTH, Item, ParsedFeed, RawItem, without_feed_url
from services.ingest.formats.xml_feeds import parse_xml

log = logging.getLogger(__name__)

FeedNode = dict[str, Any]

# An item takes about a kilobyte to read, however short it is.
MAX_ITEMS = 100_000


def parse_feed(document: bytes, *, url: str = "", content_type: str = "") -> ParsedFeed:
    """Read a feed that came from `url`, or from a file when there is none. Nothing is fetched."""
    start = document.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        raise FormatError("This is not a feed: it is empty.")
    if start.startswith((b"{", b"[")):
        if start.count(b"{") + start.count(b"[") > 2 * MAX_ITEMS:
            raise FormatError(f"The feed is too large: the limit is {2 * MAX_ITEMS:,} JSON objects and lists.")
        return _json_feed(start, url)
    if start.count(b"<item") + start.count(b"<entry") > MAX_ITEMS:
        raise FormatError(f"The feed is too large: the limit is {MAX_ITEMS:,} items.")
    return _xml_feed(document.lstrip(), url, content_type)


def _assemble(raw: list[RawItem], *, url: str, title: str, site_link: str, self_link: str, ttl: str = "") -> ParsedFeed:
    self_url = markup.web_address(self_link, base=url)
    site_url = without_feed_url(markup.web_address(site_link, base=url or self_url or "") or url, url) or None
    base = url or self_url or site_url or ""
    day_first = day_comes_first(date for item in raw for date in (item.published, item.updated))

    def cleaned(item: RawItem) -> Item | None:
        try:
            return item.cleaned(base=base, feed_url=url, site_url=site_url, day_first=day_first)
        except Exception:  # Whatever one item does to a library, the others must load.
            log.warning("A feed's item could not be read.", exc_info=True)
            return None

    items = list(filter(None, map(cleaned, raw)))
    return ParsedFeed(
        title=markup.shortened(markup.headline(title), TITLE_LENGTH),
        site_url=site_url,
        self_url=self_url,
        items=items,
        skipped=len(raw) - len(items),
        ttl_minutes=int(ttl) if re.fullmatch(r"[0-9]{1,6}", ttl) else None,
    )


def _xml_feed(document: bytes, url: str, content_type: str) -> ParsedFeed:
    parsed = parse_xml(document, content_type)
    # Plain dicts are used because feedparser's own dicts return `published` when `updated` is missing.
    feed = dict(parsed.feed)
    if not parsed.get("version") and not (parsed.entries and re.search(rb"(?i)<(channel|feed)\b", document)):
        raise FormatError(f"This is not a feed: {_what_it_is(document)}.")
    entries = parsed.entries
    if isinstance(damage := parsed.get("bozo_exception"), SAXParseException):
        if re.findall(rb"(?i)<(/?)(?:item|entry)[\s>]", document)[-1:] == [b""]:
            entries = entries[:-1]  # Half an item would come back later as a different one.
        if not entries:
            raise FormatError(f"The feed is cut short or damaged: {damage.getMessage()}.")
    return _assemble(
        [_xml_item(dict(entry), feed) for entry in entries],
        url=url,
        title=_text(feed, "title"),
        site_link=_text(feed, "link"),
        self_link=next(iter(_links(feed, "self")), ""),
        ttl=_text(feed, "ttl"),
    )


def _what_it_is(document: bytes) -> str:
    if re.search(rb"(?i)<opml\b", document[:2000]):
        return "it is a subscription list; load it with `broadsheet feeds import`"
    if re.search(rb"(?i)<(!doctype html|html|head|body)\b", document[:2000]):
        return "it is a web page"
    return "it is not RSS, Atom or JSON Feed"


def _xml_item(entry: FeedNode, feed: FeedNode) -> RawItem:
    # feedparser offers a guid as the link when there is none, even a guid that is no address.
    link = "" if entry.get("guidislink") and entry.get("link") == entry.get("id") else _text(entry, "link")
    # An Atom feed's author is the default for its entries, but an RSS channel's is only its webmaster.
    authors = [
        _text(one, "name") for one in _nodes(entry, "authors") or _nodes(feed if "id" in feed else {}, "authors")
    ]
    if "@" in _text(entry, "author"):
        authors = [entry["author"]]  # feedparser cuts an address with a long domain ending in the wrong place.
    languages = (_text(node, "language") for node in (entry, *_nodes(entry, "title_detail"), feed))
    return RawItem(
        guid=_text(entry, "id"),
        links=[_text(entry, "feedburner_origlink"), link, *_links(entry, "alternate"), *_links(entry, "enclosure")],
        title=_text(entry, "title"),
        summary="".join(map(_as_html, _nodes(entry, "summary_detail"))),
        content=max(map(_as_html, _nodes(entry, "content")), key=len, default=""),
        published=_text(entry, "published") or _text(entry, "created"),
        updated=_text(entry, "updated"),
        metadata={"author": [_without_email(author) for author in authors]},
        images=_images(entry),
        language=next(filter(None, languages), ""),
        tags=[_text(tag, "label") or _text(tag, "term") for tag in _nodes(entry, "tags")],
    )


def _as_html(text: FeedNode) -> str:
    value = _text(text, "value")
    return markup.as_html(value) if text.get("type") == "text/plain" and not markup.has_markup(value) else value


def _links(node: FeedNode, relation: str) -> list[str]:
    return [_text(link, "href") for link in _nodes(node, "links") if link.get("rel") == relation]


def _images(entry: FeedNode) -> list[str]:
    """The item's pictures, widest first."""
    media = [*_nodes(entry, "media_content"), *_nodes(entry, "media_thumbnail")]
    pictures = [one for one in media if (_text(one, "medium") or _text(one, "type") or "image").startswith("image")]
    pictures.sort(key=lambda one: -int(width[0]) if (width := re.match(r"[0-9]{1,5}", _text(one, "width"))) else 0)
    urls = [_text(one, "url") for one in pictures]
    urls += [_text(link, "href") for link in _nodes(entry, "links") if _text(link, "type").startswith("image")]
    return [url for url in urls if "gravatar.com" not in url]


def _json_feed(document: bytes, url: str) -> ParsedFeed:
    try:
        # orjson would refuse the whole feed for half an emoji in one item.
        feed = json.loads(document)
    except json.JSONDecodeError as error:
        raise FormatError(f"This is not a feed: its JSON is broken at line {error.lineno} ({error.msg}).") from error
    except (ValueError, RecursionError) as error:
        raise FormatError("This is not a feed: its JSON is not UTF-8, or is nested too deeply.") from error
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise FormatError("This is not a feed: it is JSON, but has no list of items as JSON Feed does.")
    return _assemble(
        [_json_item(item, feed) if isinstance(item, dict) else RawItem() for item in feed["items"]],
        url=url,
        title=_text(feed, "title"),
        site_link=_text(feed, "home_page_url"),
        self_link=_text(feed, "feed_url"),
    )


def _json_item(item: FeedNode, feed: FeedNode) -> RawItem:
    authors = _list(item, "authors") or _list(item, "author") or _list(feed, "authors") or _list(feed, "author")
    names = [
        _text(author, "name") if isinstance(author, dict) else str(author)
        for author in authors
        if not isinstance(author, list)
    ]
    return RawItem(
        guid=_text(item, "id"),
        links=[_text(item, "url"), _text(item, "external_url")],
        title=_text(item, "title"),
        summary=_as_html({"value": _text(item, "summary"), "type": "text/plain"}),
        content=_text(item, "content_html") or markup.as_html(_text(item, "content_text")),
        published=_text(item, "date_published"),
        updated=_text(item, "date_modified"),
        metadata={"author": [_without_email(name) for name in names]},
        images=[_text(item, "image"), _text(item, "banner_image")],
        language=_text(item, "language") or _text(feed, "language"),
        tags=[tag for tag in _list(item, "tags") if isinstance(tag, str)],
    )


def _without_email(author: str) -> str:
    return re.sub(r"^\S+@\S+(?: \((.*)\))?$", r"\1", author.strip()[:256])


def _text(node: FeedNode, key: str) -> str:
    """A publisher can put anything under any name, so `_text`, `_list` and `_nodes` check each value's type."""
    return str(value) if isinstance(value := node.get(key), str | int | float) else ""


def _list(node: FeedNode, key: str) -> list[Any]:
    value = node.get(key) or []
    return value if isinstance(value, list) else [value]


def _nodes(node: FeedNode, key: str) -> list[FeedNode]:
    return [value for value in _list(node, key) if isinstance(value, dict)]
