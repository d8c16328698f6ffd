"""Gopidi's blend of what people talk about with what a reader cares about."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

DEFAULT_ALPHA = 0.3


def blend(popularity: Scores, personal: Scores, *, alpha: float) -> Scores:
    """Mix two signals; alpha is popularity's share."""
    return alpha * scaled_to_max(popularity) + (1 - alpha) * scaled_to_max(personal)


def scaled_to_max(scores: Scores) -> Scores:
    top = scores.max(initial=0.0)
    # A signal with nothing in it yet (no posts, a new reader) must not decide the order.
    return scores / top if top > 0 else np.zeros_like(scores)
