"""Gopidi's blend of an article's popularity with its match to a reader's profile."""

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import max_or_zero

Scores = NDArray[np.float64]

DEFAULT_ALPHA = 0.3


def blend(popularity: NDArray[np.floating], personal: NDArray[np.floating], *, alpha: float) -> Scores:
    """Mix two signals; alpha is popularity's share."""
    mixed = scaled_to_max(popularity, alpha)
    mixed += scaled_to_max(personal, 1 - alpha)
    return mixed


def scaled_to_max(scores: NDArray[np.floating], to: float = 1.0) -> Scores:
    top = max_or_zero(scores)
    # A signal with nothing in it yet (no posts, a new reader) must not decide the order.
    return np.asarray(np.multiply(scores, to / top if top > 1e-300 else 0.0, dtype=np.float64))
