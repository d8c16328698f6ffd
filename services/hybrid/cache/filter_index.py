"""Listings by row, indexed by the keys that filters, caps and editors' rules name."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

import numpy as np

from services.common.categories import category_key
from services.ranking.arrays import Mask, Rows, padded
from services.ranking.catalog.subjects import NO_ROWS

ItemData = dict[str, Any]
"""A `Listing` or more, as plain data because that is far quicker to send."""
FilterKey = tuple[str, str]

MAX_REPORTS = 5


def filter_key(kind: str, name: str) -> FilterKey:
    if kind == "category":
        return kind, category_key(name)
    return kind, name if kind in ("article", "story", "feed") else name.casefold()


def filter_keys_of(listing: ItemData) -> list[FilterKey]:
    categories = listing["categories"]
    names = {
        "article": [listing["id"]],
        "story": [listing["story"]],
        "category": [max(sorted(categories), key=categories.get, default=None), *listing.get("former_categories", ())],
        "section": [listing["section"]],
        "tag": listing["tags"],
        "source": [listing["source"]],
        # `en-GB` also matches a filter for `en`.
        "language": [listing["language"], (listing["language"] or "").partition("-")[0]],
        "feed": listing["feeds"],
        "restricted": [str(listing["restricted"])],
        "has_image": [str(bool(listing["image"]))],
    }
    return list({filter_key(kind, name) for kind, values in names.items() for name in values if name})


def as_report(listing: ItemData) -> ItemData:
    """What is shown of an article under another's card."""
    return {"id": listing["id"], "title": listing["title"], "url": listing["url"], "source": listing["source"]}


class FilterIndex:
    def __init__(self) -> None:
        self.listings: dict[int, ItemData] = {}
        self.published = np.zeros(0)
        self.revision = 0
        self._members: dict[FilterKey, set[int]] = {}
        self._arrays: dict[FilterKey, Rows] = {}
        self._reports: dict[int, ItemData] = {}

    @classmethod
    def of(cls, listings: Sequence[ItemData]) -> Self:
        index = cls()
        index.grow(len(listings))
        for row, listing in enumerate(listings):
            index.put(row, listing)
        return index

    def __len__(self) -> int:
        """The length of its masks."""
        return len(self.published)

    def grow(self, size: int) -> None:
        if size > len(self):
            self.published = padded(self.published, size)

    def put(self, row: int, listing: ItemData) -> None:
        self.remove(row)
        self.listings[row] = listing
        self.published[row] = datetime.fromisoformat(listing["published_at"]).timestamp()
        for each in filter_keys_of(listing):
            self._members.setdefault(each, set()).add(row)
            self._arrays.pop(each, None)

    def remove(self, row: int) -> None:
        self.revision += 1
        self._reports.pop(row, None)
        for each in filter_keys_of(self.listings.pop(row)) if row in self.listings else ():
            self._members[each].remove(row)
            self._arrays.pop(each, None)
            if not self._members[each]:
                del self._members[each]

    def report(self, row: int) -> ItemData:
        return self._reports.get(row) or self._reports.setdefault(row, as_report(self.listings[row]))

    def rows(self, wanted: FilterKey) -> Rows:
        if wanted not in self._members:
            return NO_ROWS
        if wanted not in self._arrays:
            self._arrays[wanted] = np.fromiter(self._members[wanted], np.intp)
        return self._arrays[wanted]

    def mask(self, keys: Iterable[FilterKey]) -> Mask:
        """The rows that have any of the keys."""
        mask = np.zeros(len(self), np.bool_)
        for each in keys:
            mask[self.rows(each)] = True
        return mask


def all_of(*masks: Mask | None) -> Mask | None:
    """The intersection of the masks. `None` stands for every row, so an unfiltered list needs no mask."""
    common = None
    for mask in masks:
        if mask is not None:
            common = mask if common is None else common & mask
    return common
