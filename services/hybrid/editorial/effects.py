"""Applies editors' boosts, burials, caps and pins to any strategy's order."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from services.hybrid.cache.filter_index import FilterIndex, FilterKey, ItemData, filter_keys_of
from services.ranking.arrays import Mask
from services.ranking.blend import Scores
from services.ranking.ranker import RankedArticle

Rank = Callable[[Mask | None, int], list[RankedArticle]]
"""Given the eligible rows and a count, returns that many of the best, one for each story."""


class RuleEffects(NamedTuple):
    """The effects of the rules in force on one list, by the rows of one `FilterIndex`."""

    unblocked: Mask | None = None
    buried: Mask | None = None
    boosts: Scores | None = None
    pins: tuple[tuple[int, int], ...] = ()
    """Places from 0, each with its row."""


def boosted(rank: Rank, boosts: Scores) -> Rank:
    """Multiplies scores. Among scores of 0, as on a site's first day, the larger factor wins."""
    tiers = [(factor, boosts == factor) for factor in np.unique(boosts).tolist()]

    def merged(eligible: Mask | None, count: int) -> list[RankedArticle]:
        picks = [
            pick._replace(score=pick.score * factor)
            for factor, tier in reversed(tiers)
            for pick in rank(tier if eligible is None else tier & eligible, count)
        ]
        return sorted(picks, key=lambda pick: -pick.score)[:count]

    return merged


def with_caps_and_burials(
    rank: Rank,
    filter_index: FilterIndex,
    eligible: Mask | None,
    count: int,
    buried: Mask | None,
    caps: Mapping[str, int],
    *,
    pinned: Sequence[ItemData],
) -> Iterator[RankedArticle]:
    """The best first and the buried last, one a story. The `pinned` items count towards the caps."""
    left = np.ones(len(filter_index), np.bool_) if eligible is None else eligible.copy()
    used: Counter[FilterKey] = Counter()
    stories = set()

    def take(listing: ItemData) -> None:
        stories.add(listing["story"])
        for each in filter_keys_of(listing) if caps else ():
            used[each] += 1
            if used[each] == caps.get(each[0]):
                left[filter_index.rows(each)] = False

    for listing in pinned:
        take(listing)
    for tier in [True] if buried is None else [~buried, buried]:
        while count > 0 and (picks := rank(left & tier, count)):
            for pick in picks:
                wanted, left[pick.row] = left[pick.row], False
                if wanted and filter_index.listings[pick.row]["story"] not in stories:
                    take(filter_index.listings[pick.row])
                    count -= 1
                    yield pick


def with_pins(body: Sequence[ItemData], pinned: Sequence[tuple[int, ItemData]]) -> list[ItemData]:
    """Pins in their places. Of two that want one place, the second follows the first."""
    items, last = list(body), -1
    for place, item in pinned:
        last = max(place, last + 1)
        items.insert(last, item)
    return items
