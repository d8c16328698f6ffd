"""A profile: how a reader's interest is shared among the categories."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

# Typed weights and ratings together count as this many reads, and do not decay.
STATED_READS = 20.0


class StatedInterests(NamedTuple):
    """What a reader has told us. Typed weights override all that came before them, which is kept nonetheless."""

    typed: Mapping[str, float] = {}
    rated: Mapping[str, float] = {}
    typed_last: bool = False
    """No rating has been given since the weights were typed."""
    overridden_until: float | None = None
    """The time of the reader's last action before the weights were typed, if there was one."""

    @property
    def any(self) -> bool:
        return bool(self.typed or self.rated)


class CategoryProfile(NamedTuple):
    categories: dict[str, float]
    """Shares that sum to 100."""
    correction: dict[str, float]
    """How far typed weights moved each share, from -1 to 1. It fades as later actions outweigh what they overrode."""


def category_profile(
    stated: StatedInterests, behaviour: Mapping[str, float], later: Mapping[str, float]
) -> CategoryProfile:
    """`behaviour` is each category's evidence, and `later` is the part of it after `stated.overridden_until`."""
    rated = {} if stated.typed_last else stated.rated
    told = shares(Counter(stated.typed) + Counter(rated)) if stated.typed and rated else stated.typed or rated
    overrides_ratings = stated.typed_last and bool(stated.rated)
    if stated.overridden_until is None:
        if not overrides_ratings:
            return CategoryProfile(_mixed(told, behaviour), {})
        later = behaviour
    categories, untyped = _mixed(told, later), _mixed(stated.rated, behaviour)
    earlier = sum(abs(total - later.get(name, 0)) for name, total in behaviour.items())
    earlier += STATED_READS * overrides_ratings
    scale = earlier and earlier / (earlier + sum(map(abs, later.values())))
    # Against the largest share, each of five chosen subjects gains as much as a single one would.
    new, old = _scaled_to_max(categories), _scaled_to_max(untyped)
    return CategoryProfile(categories, {name: scale * (new.get(name, 0) - old.get(name, 0)) for name in new | old})


def _scaled_to_max(weights: Mapping[str, float]) -> dict[str, float]:
    top = max(weights.values(), default=0) or 1
    return {name: weight / top for name, weight in weights.items()}


def _mixed(told: Mapping[str, float], behaviour: Mapping[str, float]) -> dict[str, float]:
    if not any(behaviour.values()):
        return dict(told)
    mixed = {name: STATED_READS * told.get(name, 0) / 100 + behaviour.get(name, 0) for name in {**told, **behaviour}}
    return shares({name: share for name, share in mixed.items() if share > 0})


def shares(weights: Mapping[str, float]) -> dict[str, float]:
    """Scaled to sum to 100, largest first, without the zeros."""
    total = sum(weights.values())
    largest_first = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
    return {category: weight * 100 / total for category, weight in largest_first if weight > 0}


def from_ratings(ratings: Iterable[tuple[str, int]]) -> dict[str, float]:
    """Each category's share of the sum of (category, rating) pairs."""
    sums: Counter[str] = Counter()
    for category, rating in ratings:
        sums[category] += rating
    return shares(sums)
