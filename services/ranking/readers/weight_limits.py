"""How much one origin may weigh in a rate or a training set. An origin is a reader, or the guests of one network."""

import numpy as np
from numpy.typing import NDArray

MAX_SHARE = 0.01
# With fewer origins than this, none can be held to a small share.
MANY_ORIGINS = 20
DAILY_COUNTS_PER_ARTICLE = {"read": 3, "shown": 10}


def weight_limits(sizes: NDArray[np.int64], is_guest: NDArray[np.bool_], *, few: int) -> NDArray[np.float64]:
    """The most that each origin may weigh, given how much each has reported. `few` is what one visit might report.

    This is winsorising. The limits come from order statistics, so an origin cannot raise its own by reporting more.
    """
    if len(sizes) >= MANY_ORIGINS:
        usual = max(np.partition(sizes, -MANY_ORIGINS)[-MANY_ORIGINS], 2 * np.median(sizes))
        return np.full(len(sizes), max(usual, MAX_SHARE * np.minimum(sizes, usual).sum()), np.float64)
    # Anyone can be a guest, but a site chooses its other readers, so one or two of those may make up all of it.
    named = sizes[~is_guest]
    return np.where(is_guest, few, max(few, 2 * np.median(named)) if len(named) else few).astype(np.float64)
