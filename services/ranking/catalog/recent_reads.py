"""How many readers each article had in any window of the last week.

Every window ends at the newest read, so a reader is in it exactly if their latest read of the article is. Keeping only
that one makes the number of distinct readers a plain count, and needs no reader's id.
"""

import numpy as np
from numpy.typing import NDArray

from services.common.clock import DAY, HOUR
from services.ranking.arrays import Rows
from services.ranking.catalog.row_index import RowIndex

LONGEST_WINDOW = 7 * DAY
# A shorter window predicts the next reads better, but on a quiet site it would leave the chart nearly empty.
_DEFAULT_WINDOWS = (HOUR, 3 * HOUR, 6 * HOUR, DAY)
_ENOUGH_ARTICLES = 20

READ = np.dtype([("at", "<f8"), ("key", "<i8")])
"""A reader's latest read of an article: its time, and the article's key in the catalog. It is stored as these bytes."""
Reads = NDArray[np.void]
# Reads are stored and published in slices of time, so a week has a bounded number of rows however busy the site is.
SLICE_SECONDS = 15

_NO_READS: Reads = np.zeros(0, READ)


class RecentReads:
    """It goes by articles' keys and not their rows, so a read may arrive before its article."""

    def __init__(self) -> None:
        self._hours: dict[int, Reads] = {}
        self._hourly_totals: dict[int, tuple[NDArray[np.int64], Rows]] = {}
        self._counted: dict[float, Rows] = {}
        self._counted_for: RowIndex | None = None

    def replace_slice(self, start: float, reads: Reads) -> None:
        held = self._of_hour(start)
        outside = (held["at"] < start) | (held["at"] >= start + SLICE_SECONDS)
        self._set_hour(start, np.concatenate([held[outside], reads]))

    def add(self, key: int, at: float, *, earlier: float | None = None) -> None:
        """`earlier` is when the same reader last read the article before, if they did."""
        if earlier is not None:
            held = self._of_hour(earlier)
            self._set_hour(earlier, np.delete(held, np.flatnonzero((held["at"] == earlier) & (held["key"] == key))[:1]))
        self._set_hour(at, np.concatenate([self._of_hour(at), np.array([(at, key)], READ)]))

    def readers(self, window: float, index: RowIndex) -> Rows:
        """For each catalog row, its readers in the `window` seconds up to the newest read of any article."""
        if index is not self._counted_for:
            self._counted_for, self._counted = index, {}
        if window not in self._counted:
            keys, counts = self._totals(window)
            known, rows = index.rows_of(keys)
            self._counted[window] = np.bincount(rows, counts.take(known), len(index)).astype(np.intp)
        return self._counted[window]

    def default_window(self, index: RowIndex) -> float:
        """The shortest one in which enough articles were read to fill a chart."""
        full = (each for each in _DEFAULT_WINDOWS if np.count_nonzero(self.readers(each, index)) >= _ENOUGH_ARTICLES)
        return next(full, _DEFAULT_WINDOWS[-1])

    def _totals(self, window: float) -> tuple[NDArray[np.int64], Rows]:
        """Keys, which may repeat, and their counts. Only the window's first hour is counted read by read."""
        since = (self._hours[max(self._hours)]["at"].max() if self._hours else 0) - window
        first = self._of_hour(since)
        totals = [np.unique(first["key"][first["at"] > since], return_counts=True)]
        for hour, reads in self._hours.items():
            if hour * HOUR > since:
                if hour not in self._hourly_totals:
                    self._hourly_totals[hour] = np.unique(reads["key"], return_counts=True)
                totals.append(self._hourly_totals[hour])
        keys, counts = zip(*totals, strict=True)
        return np.concatenate(keys), np.concatenate(counts)

    def _of_hour(self, moment: float) -> Reads:
        return self._hours.get(int(moment // HOUR), _NO_READS)

    def _set_hour(self, moment: float, reads: Reads) -> None:
        hour = int(moment // HOUR)
        too_old = [] if hour in self._hours else [each for each in self._hours if (hour - each) * HOUR > LONGEST_WINDOW]
        for each in (hour, *too_old):
            self._hours.pop(each, None)
            self._hourly_totals.pop(each, None)
        if len(reads):
            self._hours[hour] = reads
        self._counted = {}
