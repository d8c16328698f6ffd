"""Scales and coordinates for charts. `templates/parts/charts.html` draws them as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto places from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    step: float = 1

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        return [round(self.low + self.step * n, 9) for n in range(int((self.high - self.low) / self.step + 1e-9) + 1)]


def from_zero(values: Iterable[float | None], start: float, end: float, *, ceiling: float = math.inf) -> Scale:
    """A scale that holds the values, with up to five round steps."""
    top = min(max((value for value in values if value), default=1), ceiling)
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 5 >= top)
    return Scale(0, step * math.ceil(top / step), start, end, step)


def points(xs: Iterable[float], ys: Iterable[float], x_scale: Scale, y_scale: Scale) -> str:
    return " ".join(f"{x_scale(x)},{y_scale(y)}" for x, y in zip(xs, ys, strict=True))


def sparkline(counts: Sequence[float], width: float, height: float) -> str:
    """The points of a line that fills its box, however small the counts."""
    counts = list(counts) if len(counts) > 1 else [0, *(counts or [0])]
    x_scale, y_scale = Scale(0, len(counts) - 1, 1, width - 1), Scale(0, max(counts) or 1, height - 1, 1)
    return points(range(len(counts)), counts, x_scale, y_scale)
