"""The similarity tree as flat arrays, in which every subtree is a slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog import Rows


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
    """Put each article before those that joined it, the closest first, and pair them off into binary nodes."""
    count = root = len(rows)
    index = np.full(len(parents) + 1, root)
    index[rows] = np.arange(count)
    parent = index[parents[rows]]

    family = np.ones(count + 1, np.intp)
    ancestors = parent
    while len(ancestors := ancestors[ancestors != root]):
        family += np.bincount(ancestors, minlength=count + 1)
        ancestors = parent[ancestors]

    # From here on the arrays are in this order, in which siblings are neighbours.
    order = np.lexsort((-similarity[rows], parent))
    here, parent_here = np.arange(count), parent[order]
    children = np.bincount(parent, minlength=count + 1)
    eldest = (np.cumsum(children) - children)[parent_here]
    has_parent = parent_here != root
    before = np.cumsum(family[order]) - family[order]

    place = np.zeros(count + 1, np.intp)
    place[order] = before - before[eldest] + has_parent
    above = np.append(parent, root)
    while (above != root).any():
        place, above = place + place[above], above[above]

    # Siblings pair off as in a knockout draw, so that a thousand of them add ten levels and not a thousand.
    rank = here - eldest + has_parent
    width = rank & -rank
    first = np.where(rank == width, parent_here, order[np.maximum(here - width, 0)])
    last = order[np.minimum(here + np.maximum(width - 1, 0), eldest + children[parent_here] - 1)]
    leaves, start, stop = np.zeros((3, count), np.intp)
    leaves[place[:-1]], start[place[order]], stop[place[order]] = rows, place[first], place[last] + family[last]
    return leaves, start, stop
