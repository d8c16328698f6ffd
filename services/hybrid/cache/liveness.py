"""Which articles can be recommended, and which can be evicted from the cache."""

import numpy as np
from numpy.typing import NDArray

from services.common.clock import DAY
from services.ranking.arrays import Mask

Times = NDArray[np.float64]

# An article that is no longer live still explains what a reader read this long ago.
RETAINED = 30 * DAY
# Kept whatever their age, to fall back on if newer ones are withdrawn.
ALWAYS_KEPT = 10_000


def fresh(published: Times, visible: Mask, *, max_age: float, at_least: int) -> Mask:
    """Age counts back from the newest article and not from now, so that an imported archive works like today's news."""
    dates = published[visible]
    if len(dates) <= at_least:
        return visible
    cutoff = min(dates.max() - max_age, _nth_newest(dates, max(at_least, 1)))
    return np.asarray(visible & (published >= cutoff))


def evictable(published: Times, known: Mask, *, max_age: float) -> Mask:
    return known & ~fresh(published, known, max_age=max_age + RETAINED, at_least=ALWAYS_KEPT)


def _nth_newest(dates: Times, n: int) -> float:
    return float(np.partition(dates, -n)[-n])
