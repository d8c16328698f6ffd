"""A reader's traces as columns, into which later ones are merged without going over the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import cached_hash, find_sorted
from services.ranking.readers import interactions


class History(NamedTuple):
    keys: NDArray[np.int64] = np.zeros(0, np.int64)
    """The hashes of the articles' ids, in order."""
    numbers: NDArray[np.float64] = interactions.as_columns(())

    def updated(self, summaries: Sequence[Sequence[Any]], now: float) -> tuple["History", NDArray[np.float64]]:
        """With these traces added, or in place of their articles' old ones; and the evidence that each brings."""
        keys, numbers = (
            np.array([cached_hash(trace[0]) for trace in summaries], np.int64),
            interactions.as_columns(summaries),
        )
        gained = interactions.evidence(numbers, now)
        again, replaced = find_sorted(self.keys, keys)
        if len(again):
            gained[again] -= interactions.evidence(self.numbers.take(replaced, axis=1), now)
        keys, numbers = np.concatenate([self.keys, keys]), np.concatenate([self.numbers, numbers], axis=1)
        keys[replaced] = -1
        order = keys.argsort(kind="stable")[len(replaced) :]
        return History(keys.take(order), numbers.take(order, axis=1)), gained
