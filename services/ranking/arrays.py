"""Array types, and the helpers that grow, search and sort arrays."""

from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from services.common.text.hashing import hash63

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.float32]
Column = TypeVar("Column", bound=NDArray[Any])


def padded(column: Column, size: int) -> Column:
    larger = np.zeros((size, *column.shape[1:]), column.dtype)
    larger[: len(column)] = column
    return cast(Column, larger)


cached_hash = lru_cache(50_000)(hash63)
"""For article and story ids, which recur. Never pass a reader's id, which must not outlive their erasure."""


def sorted_by(rows: Rows, column: NDArray[Any]) -> Rows:
    """The rows in order of a column. A stable sort needs only one pass when they are nearly in order."""
    return rows.take(column.take(rows).argsort(kind="stable"))


def find_sorted(ordered: NDArray[np.int64], wanted: NDArray[np.int64]) -> tuple[Rows, Rows]:
    """The places in `wanted` of the values that a sorted array has, and their places in it."""
    places = ordered.searchsorted(wanted)
    found = (ordered.take(places, mode="clip") == wanted).nonzero()[0] if len(ordered) else places[:0]
    return found, places.take(found)


def max_or_zero(scores: NDArray[np.floating]) -> float:
    """0 for an empty array. It uses `argmax`, which has less overhead than `max`."""
    return float(scores.item(scores.argmax())) if len(scores) else 0.0


def top_k(scores: NDArray[np.floating] | NDArray[np.signedinteger], count: int) -> Rows:
    """The places of the highest scores, highest first; of equal scores the earlier place wins."""
    if len(scores) <= 8 * count:
        return (-scores).argsort(kind="stable")[:count]
    # The column maxima give a threshold that leaves few scores to sort, which is cheaper than partitioning them all.
    depth = int((len(scores) / count) ** 0.5)
    peaks = np.maximum.reduce(scores[: len(scores) - len(scores) % depth].reshape(depth, -1))
    peaks.partition(-count - 1)
    floor = peaks[-count - 1]
    places: Rows = (scores > floor).nonzero()[0]
    if len(places) < count:
        places = np.concatenate([places, (scores == floor).nonzero()[0][:count]])
    return places.take((-scores.take(places)).argsort(kind="stable")[:count])
