"""How often each article was shown and read, over several spans of the recent past."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from services.common.clock import HOUR

# A busy front page turns over in minutes, and a small site needs days to gather a few clicks.
HALF_LIVES = np.array([0.25, 1.0, 6.0, 48.0]) * HOUR

# Exposure is a view divided by the length of its list: one of five cards is seen more than one of fifty.
VIEWS, EXPOSURE, READS = range(3)

_ACTIVITY_WEIGHTS = (1, 0.3, 0.02, 0.001)

SHAPE = (3, len(HALF_LIVES))
Counts = NDArray[np.float64]
"""Views, exposure and reads (rows) at each half-life (columns), decayed to one moment."""


def decayed(counts: Counts, seconds: float | NDArray[np.float64]) -> Counts:
    return np.asarray(counts * np.exp2(-seconds / HALF_LIVES))


def one_view(list_length: int) -> Counts:
    return np.outer([1, 1 / list_length, 0], np.ones_like(HALF_LIVES))


def one_read() -> Counts:
    return np.outer([0, 0, 1], np.ones_like(HALF_LIVES))


class DecayedCounts:
    """The counts of every row of a catalog, all decayed to one moment so that adding to them is plain addition."""

    def __init__(self) -> None:
        self.counts: Counts = np.zeros((0, *SHAPE))
        self._site: Counts = np.zeros(SHAPE)
        self._reference_time = 0.0
        self.latest = 0.0
        """The time of the latest event."""
        self.revision = 0

    def add(self, rows: Sequence[int] | NDArray[np.intp], counts: Counts, at: float) -> None:
        """Add the same counts to each of some distinct rows."""
        change = self._as_stored(counts, at)
        self.counts[rows] += change
        self._site += len(rows) * change

    def replace(self, row: int, counts: Counts, at: float) -> None:
        stored = self._as_stored(counts, at)
        self._site += stored - self.counts[row]
        self.counts[row] = stored

    def clear(self, row: int) -> None:
        self.replace(row, np.zeros(SHAPE), self._reference_time)

    def of(self, rows: NDArray[np.intp], now: float) -> Counts:
        return decayed(self.counts.take(rows, axis=0), max(now, self.latest) - self._reference_time)

    def reads(self, rows: NDArray[np.intp], span: int) -> NDArray[np.float64]:
        """At one half-life, decayed to the latest event."""
        decay = 2 ** ((self._reference_time - self.latest) / HALF_LIVES[span])
        return np.asarray(self.counts[:, READS, span].take(rows) * decay)

    def activity(self, now: float) -> NDArray[np.float64]:
        """For every row, the reads that it has had lately plus those that its views would usually bring."""
        site = self.of_site(now)
        weights = np.outer([0, 1, 1], _ACTIVITY_WEIGHTS)
        weights[EXPOSURE] *= (site[READS] + 1) / (site[EXPOSURE] + 1)
        weights = decayed(weights, max(now, self.latest) - self._reference_time)
        # A count that was taken back can be left a rounding error below 0.
        return np.maximum(self.counts.reshape(-1, weights.size) @ weights.ravel(), 0)

    def of_site(self, now: float) -> Counts:
        return decayed(np.maximum(self._site, 0), max(now, self.latest) - self._reference_time)

    def _as_stored(self, counts: Counts, at: float) -> Counts:
        self.latest = max(self.latest, at)
        self.revision += 1
        # Stored values double with each half-life after the reference time, so it is moved forward to keep them
        # precise.
        if at > self._reference_time + HOUR:
            self.counts = decayed(self.counts, at - self._reference_time)
            self._site = self.counts.sum(axis=0)
            self._reference_time = at
        return decayed(counts, self._reference_time - at)
