"""When two feed items are one article. No single field can be trusted for that, so an item is known by several keys."""

import base64
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from urllib.parse import urlsplit

from services.common import clock
from services.common.text.hashing import hash64
from services.common.text.urls import canonical_url
from services.ingest.formats.items import Item

# Guids like these mean the same in any feed. One like "42" means something only in its own.
_UNIVERSAL_GUID = re.compile(r"https?://|tag:|(urn:uuid:)?[0-9a-f]{8}-[0-9a-f]{4}-", re.IGNORECASE)
_TELLING_SUMMARY = 80
# A live blog changes its headline, summary and date for some days. A weekly column at one address is new each time.
_REWRITTEN_WITHIN = 6 * clock.DAY


class MatchKey(IntEnum):
    """Strongest first."""

    EXACT = 0
    TITLED_LINK = 1
    ANCHORED_LINK = 2
    URL = 3
    GUID = 4
    CONTENT = 5
    DATED_SUMMARY = 6


@dataclass(frozen=True)
class KeyedItem:
    item: Item
    keys: dict[MatchKey, int]
    guid: int | None
    fingerprint: int


def key(*parts: object) -> int:
    return hash64(repr(parts))


def url_key(url: str) -> int:
    return key("url", canonical_url(url))


def short_id(number: int) -> str:
    return base64.b32encode(number.to_bytes(8, signed=True)).decode().lower()[:12]


def publisher(url: str) -> str | None:
    return urlsplit(canonical_url(url)).hostname


def identify(items: Sequence[Item], *, feed: str, site_url: str | None) -> tuple[list[KeyedItem], set[int]]:
    """A document's distinct items, and the keys that several of them share, which therefore identify nothing."""
    home = canonical_url(site_url or "")
    distinct = [_identified(item, feed, home) for item in _without_repeats(items, home)]
    uses = Counter(value for one in distinct for value in one.keys.values())
    shared = {value for value, count in uses.items() if count > 1}
    for one in distinct:
        for clue in [clue for clue, value in one.keys.items() if value in shared]:
            del one.keys[clue]
    return distinct, shared


def is_same_article(one: KeyedItem, clue: MatchKey, stored: Mapping[str, Any], last: Mapping[str, Any] | None) -> bool:
    """Whether a stored article that shares this clue is the item, or an earlier one whose guid or link was reused.

    `last` is this feed's last sighting of that article, if it has had one.
    """
    item = one.item
    if clue is MatchKey.DATED_SUMMARY:
        return _alike(item.title, stored["title"])
    if clue is MatchKey.GUID or (
        clue in (MatchKey.URL, MatchKey.ANCHORED_LINK) and _link_may_be_reused(one, stored, last)
    ):
        same_time = item.published_at is not None and item.published_at.timestamp() == stored["published_at"]
        return same_time or _alike(item.title, stored["title"]) or _alike(item.summary, stored["summary"])
    return True


def _link_may_be_reused(one: KeyedItem, stored: Mapping[str, Any], last: Mapping[str, Any] | None) -> bool:
    if not (last and stored["from_feed"]):
        return False
    if None not in (last["guid"], one.guid):
        return bool(last["guid"] != one.guid)
    when = one.item.published_at.timestamp() if one.item.published_at else clock.now()
    return bool(when - max(stored["published_at"], stored["updated_at"] or 0) > _REWRITTEN_WITHIN)


def was_purged(one: KeyedItem, purged: set[int]) -> bool:
    """Guids and links get reused, so it takes two clues, unless the link is all that the item has."""
    clues = {clue for clue, value in one.keys.items() if value in purged}
    return (
        len(clues) > 1
        or bool(clues & {MatchKey.EXACT, MatchKey.CONTENT})
        or (MatchKey.URL in clues and one.guid is None)
    )


def _identified(item: Item, feed: str, home: str) -> KeyedItem:
    page, link, when = canonical_url(item.url), _link(item), item.published_at and item.published_at.timestamp()
    title, telling = item.title.casefold(), len(item.summary) >= _TELLING_SUMMARY
    keys = {MatchKey.EXACT: key("exact", item.guid, link, title, item.summary)}
    if link != home:
        keys[MatchKey.TITLED_LINK] = key("titled", link, title)
        if link != page:
            keys[MatchKey.ANCHORED_LINK] = key("anchored", link)
        if page != home:
            keys[MatchKey.URL] = key("url", page)
    if item.guid:
        keys[MatchKey.GUID] = key("guid", "" if _UNIVERSAL_GUID.match(item.guid) else feed, item.guid)
    guid_is_link = not item.guid or canonical_url(item.guid) == page
    if when or (telling and guid_is_link):
        keys[MatchKey.CONTENT] = key("content", urlsplit(page).netloc, title, item.summary, when)
    if when and telling and guid_is_link:
        keys[MatchKey.DATED_SUMMARY] = key("summary", feed, item.summary, when)
    # Dates are left out, because some feeds stamp every item with the time of the request. Fingerprints are stored,
    # so adding a field here would make every item of every feed look edited.
    author, image = item.metadata.get("author"), item.metadata.get("image")
    fingerprint = key(link, item.title, item.summary, item.body, author, image, item.tags)
    return KeyedItem(item, keys, None if guid_is_link else key(item.guid), fingerprint)


def _without_repeats(items: Sequence[Item], home: str) -> Iterable[Item]:
    """Feeds list one article twice, under two of its sections or in two revisions. The latest revision stays."""
    seen: set[tuple[object, ...]] = set()
    for item in sorted(items, key=lambda item: -item.updated_at.timestamp() if item.updated_at else 0):
        link, title = _link(item), item.title.casefold()
        marks: set[tuple[object, ...]] = {(item.guid, link, title, item.summary)}
        names = [name for name in (item.guid, link) if name and name != home]
        marks |= {(name, title, also) for name in names for also in (item.published_at, item.summary) if also}
        if len(names) == 2:
            marks.add((item.guid, link))
        if seen.isdisjoint(marks):
            yield item
        seen |= marks


def _link(item: Item) -> str:
    """The page and the place on it: some blogs put a day's posts on one page."""
    page, anchor = canonical_url(item.url), urlsplit(item.url).fragment
    return f"{page}#{anchor}" if anchor and "=" not in anchor and "#" not in page else page


def _alike(one: str, other: str) -> bool:
    """Whether one text could be an edit of the other. Runs of letters compare in any script, spaced or not."""
    first, second = ({text[at : at + 4] for at in range(len(text) - 3)} for text in (one.casefold(), other.casefold()))
    return bool(one) and (one == other or len(first & second) > 0.5 * len(first | second))
