"""Decides whether two feed items are one article. No single field is reliable, so each item has several match keys."""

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
# A summary of this many characters is unlikely to be shared by two articles.
_DISTINCTIVE_SUMMARY_LENGTH = 80
# Within this time, new text at an old link is an edit, as in a live blog. Later it is a new article, as in a weekly
# column that keeps one address.
_REWRITTEN_WITHIN = 6 * clock.DAY


class MatchKey(IntEnum):
    """The kinds of key that can match an item to an article, strongest first."""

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


def keyed_items(items: Sequence[Item], *, feed: str, site_url: str | None) -> tuple[list[KeyedItem], set[int]]:
    """A document's distinct items, and the keys that several of them share, which therefore identify nothing."""
    home = canonical_url(site_url or "")
    distinct = [_keyed(item, feed, home) for item in _without_repeats(items, home)]
    uses = Counter(value for keyed in distinct for value in keyed.keys.values())
    shared = {value for value, count in uses.items() if count > 1}
    for keyed in distinct:
        for kind in [kind for kind, value in keyed.keys.items() if value in shared]:
            del keyed.keys[kind]
    return distinct, shared


def is_same_article(
    keyed: KeyedItem, kind: MatchKey, stored: Mapping[str, Any], last: Mapping[str, Any] | None
) -> bool:
    """Whether a stored article that shares this key is the item, and not an earlier one whose guid or link was reused.

    `last` is this feed's last sighting of that article, if it has had one.
    """
    item = keyed.item
    if kind is MatchKey.DATED_SUMMARY:
        return _is_similar(item.title, stored["title"])
    if kind is MatchKey.GUID or (
        kind in (MatchKey.URL, MatchKey.ANCHORED_LINK) and _link_may_be_reused(keyed, stored, last)
    ):
        same_time = item.published_at is not None and item.published_at.timestamp() == stored["published_at"]
        return same_time or _is_similar(item.title, stored["title"]) or _is_similar(item.summary, stored["summary"])
    return True


def _link_may_be_reused(keyed: KeyedItem, stored: Mapping[str, Any], last: Mapping[str, Any] | None) -> bool:
    if not (last and stored["from_feed"]):
        return False
    if None not in (last["guid"], keyed.guid):
        return bool(last["guid"] != keyed.guid)
    when = keyed.item.published_at.timestamp() if keyed.item.published_at else clock.now()
    return bool(when - max(stored["published_at"], stored["updated_at"] or 0) > _REWRITTEN_WITHIN)


def was_purged(keyed: KeyedItem, purged: set[int]) -> bool:
    """Guids and links get reused, so two keys must match, unless the link is all that the item has."""
    kinds = {kind for kind, value in keyed.keys.items() if value in purged}
    return (
        len(kinds) > 1
        or bool(kinds & {MatchKey.EXACT, MatchKey.CONTENT})
        or (MatchKey.URL in kinds and keyed.guid is None)
    )


def _keyed(item: Item, feed: str, home: str) -> KeyedItem:
    page, link, when = canonical_url(item.url), _link(item), item.published_at and item.published_at.timestamp()
    title, distinctive = item.title.casefold(), len(item.summary) >= _DISTINCTIVE_SUMMARY_LENGTH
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
    if when or (distinctive and guid_is_link):
        keys[MatchKey.CONTENT] = key("content", urlsplit(page).netloc, title, item.summary, when)
    if when and distinctive and guid_is_link:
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
        signatures: set[tuple[object, ...]] = {(item.guid, link, title, item.summary)}
        names = [name for name in (item.guid, link) if name and name != home]
        signatures |= {(name, title, also) for name in names for also in (item.published_at, item.summary) if also}
        if len(names) == 2:
            signatures.add((item.guid, link))
        if seen.isdisjoint(signatures):
            yield item
        seen |= signatures


def _link(item: Item) -> str:
    """The page's URL with its anchor, because some blogs put a day's posts on one page."""
    page, anchor = canonical_url(item.url), urlsplit(item.url).fragment
    return f"{page}#{anchor}" if anchor and "=" not in anchor and "#" not in page else page


def _is_similar(one: str, other: str) -> bool:
    """Whether one text could be an edit of the other. Character 4-grams work in scripts without spaces too."""
    first, second = ({text[at : at + 4] for at in range(len(text) - 3)} for text in (one.casefold(), other.casefold()))
    return bool(one) and (one == other or len(first & second) > 0.5 * len(first | second))
