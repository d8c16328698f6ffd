"""A profile: how a reader's interest is shared among the categories."""

from collections import Counter
from collections.abc import Iterable, Mapping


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
