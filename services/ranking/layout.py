"""The similarity tree as flat arrays, in which every subtree is a slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog import Rows

_BITS = 30


@dataclass(frozen=True)
class Layout:
    """The tree read from left to right. Node `i` joins the subtree that ends before leaf `i` to the one that starts
    there, and holds `leaves[start[i]:stop[i]]`; there is no node 0."""

    leaves: Rows
    place: Rows
    """Each catalog row's place among the leaves, or -1."""
    start: Rows
    stop: Rows
    published: NDArray[np.float64]

    @cached_property
    def by_size(self) -> Rows:
        """Numbers that order the nodes by size, and give the node again modulo the number of leaves."""
        return (self.stop - self.start) * len(self.leaves) + np.arange(len(self.leaves))

    @cached_property
    def newest(self) -> NDArray[np.float64]:
        """The latest publication time in each node."""
        spans = np.column_stack([self.start, self.stop]).ravel()
        return np.maximum.reduceat(np.append(self.published, 0), spans)[::2]

    def depths(self) -> Rows:
        size = len(self.leaves) + 1
        return np.cumsum(np.bincount(self.start[1:], minlength=size) - np.bincount(self.stop[1:], minlength=size))[:-1]


def laid_out(rows: Rows, parents: Rows, similarity: NDArray[np.float64]) -> tuple[Rows, Rows, Rows]:
    """Put each article before the families of those that joined it, the closest first, and pair them into nodes."""
    count = root = len(rows)
    index = np.full(len(parents) + 1, root)
    index[rows] = np.arange(count)
    parent = index[parents[rows]]

    family = np.ones(count, np.intp)
    ancestors = parent
    while len(ancestors := ancestors[ancestors != root]):
        family += np.bincount(ancestors, minlength=count)
        ancestors = parent[ancestors]

    # An article's place is its offset within its parent's family, plus that of each ancestor.
    order = np.lexsort((-similarity[rows], parent))
    children = np.bincount(parent, minlength=count + 1)
    before = np.cumsum(family[order]) - family[order]
    offset = np.zeros(count, np.intp)
    offset[order] = before - before[(np.cumsum(children) - children)[parent[order]]]
    offset += parent != root
    place, above = np.append(offset, 0), np.append(parent, root)
    while (above != root).any():
        place, above = place + place[above], above[above]

    # A family's members are its head alone, and each child's whole family.
    group, size = np.concatenate([np.arange(count), parent]), np.pad(family, (count, 0), constant_values=1)
    middle = ((2 * np.pad(offset, (count, 0)) + size) << (_BITS - 1)) // np.append(family, count)[group] - 1
    start, stop = _halved(group << _BITS | middle, np.tile(place[:-1], 2), size)
    leaves = np.zeros(count, np.intp)
    leaves[place[:-1]] = rows
    return leaves, start, stop


def _halved(middles: Rows, places: Rows, sizes: Rows) -> tuple[Rows, Rows]:
    """Split each family where half of its articles lie, and so on down, which is what keeps the tree shallow.

    A member's middle is a binary fraction of its family, so a node is the members whose middles share a prefix.
    """
    order = np.argsort(middles)
    middles, places, sizes = middles[order], places[order], sizes[order]
    differing = np.frexp(middles[1:] ^ middles[:-1])[1].astype(np.intp)
    right = np.flatnonzero(differing <= _BITS) + 1
    bits = differing[right - 1]
    prefix = middles[right] >> bits
    first, last = middles.searchsorted(prefix << bits), middles.searchsorted((prefix + 1) << bits) - 1
    start, stop = np.zeros((2, len(middles) // 2), np.intp)
    start[places[right]], stop[places[right]] = places[first], places[last] + sizes[last]
    return start, stop
