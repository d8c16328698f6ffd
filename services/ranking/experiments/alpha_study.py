"""Gopidi's study of α: a list for each, rated blind, and scored by weighted precision. Figures are percentages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, top_k
from services.ranking.blend import DEFAULT_ALPHA, Scores, blend

ALPHAS = tuple(step / 10 for step in range(11))
TOP_RATING = 2

Ratings = NDArray[np.int64]
"""The last axis is the rank."""


def lists(popularity: Scores, personal: Scores, depth: int) -> dict[float, Rows]:
    """A list for each α in pure score order. Stories are not deduplicated, and read articles are not left out."""
    return {alpha: top_k(blend(popularity, personal, alpha=alpha), depth) for alpha in ALPHAS}


def weighted_precision(ratings: Ratings) -> Scores:
    """At each rank: the ratings' sum down to it, as a share of the most that it could be."""
    return 100 * _running_mean(ratings / TOP_RATING)


def awp(ratings: Ratings) -> Scores:
    """At each rank: the mean of the weighted precisions down to it. The last is the whole list's."""
    return _running_mean(weighted_precision(ratings))


def average_precision(ratings: Ratings) -> Scores:
    """The paper's, which averages over every rank and not just the relevant ones. Any rating above 0 is a yes."""
    return awp(TOP_RATING * (ratings > 0))


def best_alpha(mawp: dict[float, float]) -> float:
    """The α with the highest MAWP. Of several that tie, the one nearest to the default wins."""
    return min(mawp, key=lambda alpha: (-round(mawp[alpha], 9), round(abs(alpha - DEFAULT_ALPHA), 9)))


class Estimate(NamedTuple):
    """A mean over participants, and Student's t against 0. What the sample cannot give is `None`."""

    mean: float
    df: int
    low: float | None = None
    high: float | None = None
    t: float | None = None
    p: float | None = None


def estimate(values: Scores) -> Estimate:
    """Given each participant's difference between two systems, this is the paired t-test."""
    from scipy.stats import ttest_1samp  # slow to import, and seldom needed

    mean, df = float(values.mean()), len(values) - 1
    if not df or values.std() < 1e-9:
        return Estimate(mean, df)
    test = ttest_1samp(values, 0)
    return Estimate(mean, df, *map(float, (*test.confidence_interval(0.95), test.statistic, test.pvalue)))


def _running_mean(values: Scores) -> Scores:
    return np.asarray(values.cumsum(axis=-1) / np.arange(1, values.shape[-1] + 1))
