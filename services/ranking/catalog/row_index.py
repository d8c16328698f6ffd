"""Finds a catalog's rows by their article's key, and by their story."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, find_sorted, sorted_by


class RowIndex:
    """Valid for one revision of the catalog. It re-sorts the previous index's orders, which are nearly right."""

    def __init__(self, key: NDArray[np.int64], story: NDArray[np.int64], earlier: "RowIndex | None" = None) -> None:
        self._key, self._story = key, story
        added = np.arange(len(earlier._by_key) if earlier else 0, len(key))
        self._by_key: Rows = np.concatenate([earlier._by_key, added]) if earlier else added
        self._by_story: Rows = np.concatenate([earlier._by_story, added]) if earlier else added

    def __len__(self) -> int:
        return len(self._key)

    def rows_of(self, keys: NDArray[np.int64]) -> tuple[Rows, Rows]:
        """The places in `keys` of the articles that are in the catalog, and their rows."""
        known, places = find_sorted(self._sorted_keys, keys)
        return known, self._by_key.take(places)

    @cached_property
    def stories(self) -> Rows:
        """Each row's story, numbered from 0."""
        self._by_story = sorted_by(self._by_story, self._story)
        in_order = self._story.take(self._by_story)
        stories = np.zeros(len(in_order), np.intp)
        stories[self._by_story[1:]] = np.cumsum(in_order[1:] != in_order[:-1])
        return stories

    def reports(self, row: int) -> Rows:
        """The rows of a row's story, its own among them."""
        story = self.stories.item(row)
        return self._by_story[self._starts.item(story) : self._starts.item(story + 1)]

    def with_other_reports(self, rows: Rows) -> Rows:
        shared, stories = self._shared
        wanted = np.zeros(len(self._starts), np.bool_)
        wanted[self.stories.take(rows)] = True
        return np.concatenate([rows, shared[wanted.take(stories)]])

    @cached_property
    def _sorted_keys(self) -> NDArray[np.int64]:
        self._by_key = sorted_by(self._by_key, self._key)
        return self._key.take(self._by_key)

    @cached_property
    def _starts(self) -> Rows:
        return np.concatenate([[0], np.bincount(self.stories).cumsum()])

    @cached_property
    def _shared(self) -> tuple[Rows, Rows]:
        """The rows whose story has other reports, and those stories."""
        rows = np.flatnonzero((np.diff(self._starts) > 1).take(self.stories) & (self._key != 0))
        return rows, self.stories.take(rows)
