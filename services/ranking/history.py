"""A reader's traces as columns, into which later ones are merged without going over the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking import behaviour
from services.ranking.arrays import found_in, key_of


class History(NamedTuple):
    keys: NDArray[np.int64] = np.zeros(0, np.int64)
    """The hashes of the articles' ids, in order."""
    numbers: NDArray[np.float64] = behaviour.numbers(())

    def updated(self, traces: Sequence[Sequence[Any]], now: float) -> tuple["History", NDArray[np.float64]]:
        """With these traces added, or in place of their articles' old ones; and the evidence that each brings."""
        keys, numbers = np.array([key_of(trace[0]) for trace in traces], np.int64), behaviour.numbers(traces)
        gained = behaviour.evidence(numbers, now)
        again, replaced = found_in(self.keys, keys)
        if len(again):
            gained[again] -= behaviour.evidence(self.numbers.take(replaced, axis=1), now)
        keys, numbers = np.concatenate([self.keys, keys]), np.concatenate([self.numbers, numbers], axis=1)
        keys[replaced] = -1
        order = keys.argsort(kind="stable")[len(replaced) :]
        return History(keys.take(order), numbers.take(order, axis=1)), gained
