"""A/B tests: which variant a reader gets, and what the clicks say."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.common.text.hashing import hash63
from services.ranking.offline.metrics import Z_95
from services.ranking.readers.weight_limits import weight_limits

_FEW_VIEWS = 10


def bucket(experiment: str, reader: str, weights: Mapping[str, float]) -> str:
    """Rendezvous hashing: raising a variant's weight, or adding one, moves readers into it and nowhere else."""

    def draw(variant: str) -> float:
        return weights[variant] / -math.log((hash63(f"{experiment}\n{variant}\n{reader}") % 2**52 + 0.5) / 2**52)

    return max(weights, key=draw)


class ClickSums(NamedTuple):
    """Weighted sums over origins. One origin's views are not independent, so it is the unit of every interval."""

    origins: int
    shown: float
    reads: float
    shown_squared: float
    reads_squared: float
    shown_by_reads: float

    @classmethod
    def of(
        cls,
        shown: NDArray[np.int64],
        reads: NDArray[np.int64],
        is_guest: NDArray[np.bool_],
        *,
        is_trusted: NDArray[np.bool_] | bool = False,
        max_views: int | None = None,
    ) -> Self:
        """From each origin's counts. One that is over its limit is scaled down to it, and keeps its own rate."""
        limits = np.where(is_trusted, np.inf, weight_limits(shown, is_guest, few=_FEW_VIEWS)).clip(0, max_views)
        weights = np.minimum(limits / shown, 1)
        views, clicks = weights * shown, weights * reads
        return cls(len(shown), *(float(each.sum()) for each in (views, clicks, views**2, clicks**2, views * clicks)))

    @property
    def rate(self) -> float:
        return self.reads / self.shown

    @property
    def effective_sample_size(self) -> float:
        """The number of independent views that would estimate the rate as precisely as these do."""
        rate = self.rate
        spread = self.reads_squared - 2 * rate * self.shown_by_reads + rate**2 * self.shown_squared
        # Until the variance between origins can be estimated, each counts as one view.
        conservative = self.shown**2 / self.shown_squared
        if self.origins < 2 or self.reads in (0, self.shown):
            return conservative
        variance = max(spread, 0) / self.shown**2 * self.origins / (self.origins - 1)
        return min(rate * (1 - rate) / variance, self.shown) if variance else self.shown

    def interval(self) -> tuple[float, float]:
        """The Wilson score interval of the rate, at 95 %."""
        rate, slack = self.rate, Z_95**2 / self.effective_sample_size
        margin = math.sqrt(slack * rate * (1 - rate) + slack**2 / 4)
        return max((rate + slack / 2 - margin) / (1 + slack), 0), min((rate + slack / 2 + margin) / (1 + slack), 1)


class Clicks(NamedTuple):
    """The plain counts of one kind of list, and the sums that its rate comes from."""

    readers: int
    shown: int
    reads: int
    sums: ClickSums

    @classmethod
    def from_json(cls, data: Sequence[Any]) -> Self:
        readers, shown, reads, sums = data
        return cls(readers, shown, reads, ClickSums(*sums))


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


def standard_error(variant: ClickSums, control: ClickSums) -> float:
    """Of the difference in rates, if there is truly none."""
    variant_size, control_size = variant.effective_sample_size, control.effective_sample_size
    pooled = (variant.rate * variant_size + control.rate * control_size) / (variant_size + control_size)
    return math.sqrt(max(pooled * (1 - pooled), 0) * (1 / variant_size + 1 / control_size))


def compare(variant: ClickSums, control: ClickSums) -> Difference:
    """Newcombe's interval for the difference in rates, and a two-sided z-test."""
    difference = variant.rate - control.rate
    (variant_low, variant_high), (control_low, control_high) = variant.interval(), control.interval()
    error = standard_error(variant, control)
    return Difference(
        difference,
        difference - math.hypot(variant.rate - variant_low, control_high - control.rate),
        difference + math.hypot(variant_high - variant.rate, control.rate - control_low),
        2 * NormalDist().cdf(-abs(difference) / error) if error else 1.0,
    )
