"""Figures, their goals, and the table that sets the two sizes side by side."""

from collections import defaultdict
from typing import NamedTuple

MAX_SLOWDOWN = 3
# Of these, more is better.
_HIGHER_IS_BETTER = {"/s", "x"}


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    goal: float | None = None
    """At the usual size, on one machine."""
    max_slowdown: float | None = MAX_SLOWDOWN
    """At ten times that size."""

    def __str__(self):
        digits = 1 if self.value < 20 else 0
        return f"{self.value:,.{digits}f}{'' if self.unit in _HIGHER_IS_BETTER else ' '}{self.unit}"

    @property
    def misses_goal(self):
        return self.goal is not None and (
            self.value < self.goal if self.unit in _HIGHER_IS_BETTER else self.value > self.goal
        )

    def slowdown(self, tenfold):
        return self.value / tenfold.value if self.unit in _HIGHER_IS_BETTER else tenfold.value / self.value


def table(figures, *, with_goals):
    """Markdown. `figures` is a list of them for each size, and what misses its goal is in bold."""
    rows = defaultdict(dict)
    for size, its in figures.items():
        for figure in its:
            rows[figure.name][size] = figure
    lines = [["", "usual", "tenfold", "slower by", "goal"], ["---"] * 5]
    lines += [_row(name, row.get("usual"), row.get("tenfold"), with_goals) for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line if with_goals else line[:-1])} |" for line in lines)


def _row(name, usual, tenfold, with_goals):
    first = usual or tenfold
    slower = usual.slowdown(tenfold) if usual and tenfold and first.max_slowdown else None
    return [
        name,
        _bold(usual, with_goals and usual.misses_goal) if usual else "",
        str(tenfold or ""),
        _bold(f"{slower:.1f}x", slower > first.max_slowdown) if slower else "",
        str(first._replace(value=first.goal)) if first.goal else "",
    ]


def _bold(text, wanted):
    return f"**{text}**" if wanted else str(text)
