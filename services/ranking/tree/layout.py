"""The similarity tree as flat arrays, in which every subtree is a slice."""

import numpy as np

from services.ranking.arrays import Rows
from services.ranking.blend import Scores

_BITS = 30


class TreeLayout:
    """The tree read from left to right. Node `i` joins the subtree that ends before leaf `i` to the one that starts
    there, and holds `leaves[start[i]:stop[i]]`; there is no node 0.

    It is made from columns with a value for each catalog row, and from nothing else, so any thread can make it.
    """

    def __init__(self, rows: Rows, parents: Rows, similarity: Scores, published: Scores) -> None:
        self.leaves, self.start, self.stop = _laid_out(rows, parents, similarity)
        count = len(rows)
        self.place = np.full(len(parents) + 1, -1)
        """Each catalog row's place among the leaves, or -1. The last is for no row, or one that came later."""
        self.place[self.leaves] = np.arange(count)
        self.by_size = (self.stop - self.start) * count + np.arange(count)
        """Numbers that order the nodes by size, and give the node again modulo the number of leaves."""
        spans = np.column_stack([self.start, self.stop]).ravel()
        self.newest = np.maximum.reduceat(np.append(published[self.leaves], 0), spans)[::2].copy()
        """The latest publication time in each node."""
        self.latest = self.newest.max(initial=0)

    def parent(self, start: int, stop: int) -> int:
        """The node above a span of leaves, which is the smaller of the two at its ends."""
        ends = [end for end in (start, stop) if 0 < end < len(self.leaves)]
        return min(ends, key=self.by_size.item)

    def depths(self) -> Rows:
        size = len(self.leaves) + 1
        return np.cumsum(np.bincount(self.start[1:], minlength=size) - np.bincount(self.stop[1:], minlength=size))[:-1]


def _laid_out(rows: Rows, parents: Rows, similarity: Scores) -> tuple[Rows, Rows, Rows]:
    """Put each article before its children's subtrees, the most similar child first, and pair them into nodes."""
    count = root = len(rows)
    index = np.full(len(parents) + 1, root)
    index[rows] = np.arange(count)
    parent = index[parents[rows]]

    subtree_size = np.ones(count, np.intp)
    ancestors = parent
    while len(ancestors := ancestors[ancestors != root]):
        subtree_size += np.bincount(ancestors, minlength=count)
        ancestors = parent[ancestors]

    # An article's place is its offset within its parent's subtree, plus that of each ancestor.
    order = np.lexsort((-similarity[rows], parent))
    children = np.bincount(parent, minlength=count + 1)
    before = np.cumsum(subtree_size[order]) - subtree_size[order]
    offset = np.zeros(count, np.intp)
    offset[order] = before - before[(np.cumsum(children) - children)[parent[order]]]
    offset += parent != root
    place, above = np.append(offset, 0), np.append(parent, root)
    while (above != root).any():
        place, above = place + place[above], above[above]

    # Each article heads a group, whose members are the article itself and the whole subtree of each child.
    group, size = np.concatenate([np.arange(count), parent]), np.pad(subtree_size, (count, 0), constant_values=1)
    middle = ((2 * np.pad(offset, (count, 0)) + size) << (_BITS - 1)) // np.append(subtree_size, count)[group] - 1
    start, stop = _halved(group << _BITS | middle, np.tile(place[:-1], 2), size)
    leaves = np.zeros(count, np.intp)
    leaves[place[:-1]] = rows
    return leaves, start, stop


def _halved(middles: Rows, places: Rows, sizes: Rows) -> tuple[Rows, Rows]:
    """Split each group where half of its articles lie, and so on down, which is what keeps the tree shallow.

    A member's middle is a binary fraction of its group, so a node is the members whose middles share a prefix.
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
