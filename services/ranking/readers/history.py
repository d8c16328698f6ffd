"""A reader's interaction summaries as arrays, into which new ones are merged incrementally."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import cached_hash, find_sorted
from services.ranking.readers import interactions


class History(NamedTuple):
    keys: NDArray[np.int64] = np.zeros(0, np.int64)
    """The hashes of the articles' ids, in order."""
    columns: NDArray[np.float64] = interactions.as_columns(())

    def updated(
        self, summaries: Sequence[Sequence[Any]], now: float, *, after: float | None = None
    ) -> tuple["History", NDArray[np.float64]]:
        """The history with these summaries added or replaced, and the change in evidence that each one makes."""
        keys = np.array([cached_hash(summary[0]) for summary in summaries], np.int64)
        columns = interactions.as_columns(summaries)
        gained = interactions.evidence(columns, now, after=after)
        repeated, replaced = find_sorted(self.keys, keys)
        if len(repeated):
            gained[repeated] -= interactions.evidence(self.columns.take(replaced, axis=1), now, after=after)
        keys, columns = np.concatenate([self.keys, keys]), np.concatenate([self.columns, columns], axis=1)
        keys[replaced] = -1
        order = keys.argsort(kind="stable")[len(replaced) :]
        return History(keys.take(order), columns.take(order, axis=1)), gained
