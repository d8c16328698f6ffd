"""TRECOM's similarity tree: a binary tree over the live articles in which similar ones sit together.

An article's parent is the most similar article of higher priority, by the Jaccard index of their words. Priority is
a hash of the id and not the time of arrival, so the tree depends only on which articles are in it: replicas agree,
and a day's news that arrives sorted by section builds the same shallow tree as shuffled news.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, padded
from services.ranking.catalog.catalog import Catalog
from services.ranking.tree.layout import TreeLayout

ROOT = -1
OUTSIDE, LEAF, ANCHORED = range(3)
_INSERTS_PER_REQUEST = 100


class SimilarityTree:
    def __init__(self, catalog: Catalog, *, max_inline_leaves: float = math.inf) -> None:
        """Beyond `max_inline_leaves`, changes show only after `lay_out`, as they would hold up a request."""
        self._catalog = catalog
        self._max_inline_leaves = max_inline_leaves
        self._outdated = False
        self._revision = 0
        self._pending: list[int] = []
        self._layout: TreeLayout | None = None
        self._words: dict[int, tuple[str, ...]] = {}
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._role = np.zeros(0, np.int8)
        self._priority = np.zeros(0, np.int64)
        self._changed_at_revision = np.zeros(0, np.int64)
        self._length = np.zeros(0, np.intp)
        self._parent = np.zeros(0, np.intp)
        self._similarity = np.zeros(0)

    def catch_up(self, at_most: int | None = None) -> bool:
        """Drop the articles that are no longer live, and insert up to a number of new ones. True once none is left."""
        if self._revision != self._catalog.revision:
            self._sync_with_catalog()
        for _ in range(len(self._pending))[:at_most]:
            self._insert(self._pending.pop(), LEAF)
        return not self._pending

    def catch_up_briefly(self) -> None:
        """Called during a request. It inserts a few articles into a small tree, and none into a large one."""
        self.catch_up(_INSERTS_PER_REQUEST if len(self._words) <= self._max_inline_leaves else 0)

    def anchors(self, rows: Rows) -> Rows:
        """Each article's place among the leaves: its own, or for an old one that of the leaf most like it, or -1."""
        if len(old := (~self._catalog.live.take(rows)).nonzero()[0]):
            for row in rows[old[self._role[rows[old]] == OUTSIDE]].tolist():
                self._insert(row, ANCHORED)
            rows = rows.copy()
            rows[old] = self._parent[rows[old]]
        place = self.layout.place
        return place.take(np.minimum(rows, len(place) - 1))

    @property
    def layout(self) -> TreeLayout:
        if self._layout is None or (self._outdated and len(self._layout.leaves) <= self._max_inline_leaves):
            self._layout = self._layout_task()()
        return self._layout

    async def lay_out(self, run_in_background: Callable[[Callable[[], TreeLayout]], Awaitable[TreeLayout]]) -> None:
        """Lay out a large tree in the background, such as in a thread. The old layout is used in the meantime."""
        laid_out = len(self._layout.leaves) if self._layout else 0
        if self._outdated and max(laid_out, int(np.count_nonzero(self._role == LEAF))) > self._max_inline_leaves:
            self._layout = await run_in_background(self._layout_task())

    def _sync_with_catalog(self) -> None:
        catalog = self._catalog
        if len(self._role) < len(catalog.live):
            for name in ("_role", "_priority", "_changed_at_revision", "_length", "_parent", "_similarity"):
                setattr(self, name, padded(getattr(self, name), len(catalog.live)))
        for row in np.flatnonzero(
            (self._role != OUTSIDE) & (self._changed_at_revision != catalog.changed_at_revision)
        ).tolist():
            if self._words[row] == catalog.terms(row) and self._priority[row] == catalog.key[row]:
                self._changed_at_revision[row], self._outdated = catalog.changed_at_revision[row], True
        stale = (self._changed_at_revision != catalog.changed_at_revision) | ((self._role == LEAF) != catalog.live)
        # Rows that went away must all go now, since the catalog may have given them to other articles.
        self._remove(np.flatnonzero(stale & (self._role != OUTSIDE)))
        self._pending = np.flatnonzero(catalog.live & (self._role == OUTSIDE)).tolist()
        self._revision = catalog.revision

    def _layout_task(self) -> Callable[[], TreeLayout]:
        self._outdated = False
        rows = np.flatnonzero(self._role == LEAF)
        columns = self._parent.copy(), self._similarity.copy(), self._catalog.published.copy()
        priority = self._priority.take(rows)
        return lambda: TreeLayout(rows[np.argsort(priority)], *columns)

    def _insert(self, row: int, role: int) -> None:
        words = self._words[row] = self._catalog.terms(row)
        self._priority[row] = self._catalog.key[row]
        self._changed_at_revision[row] = self._catalog.changed_at_revision[row]
        self._length[row] = len(words)
        self._role[row] = role
        others, similarity = self._find_parent(row)
        if role == LEAF:
            self._outdated = True
            current, priority = self._similarity[others], self._priority
            closer = (similarity > current) | (
                (similarity == current) & (priority[row] > priority[self._parent[others]])
            )
            won = closer & ((priority[others] < priority[row]) | (self._role[others] == ANCHORED))
            self._parent[others[won]] = row
            self._similarity[others[won]] = similarity[won]
        for word in words:
            self._postings[word].append(row)

    def _remove(self, rows: Rows) -> None:
        if not len(rows):
            return
        self._role[rows] = OUTSIDE
        for word in {word for row in rows.tolist() for word in self._words.pop(row)}:
            having = np.frombuffer(self._postings.pop(word), np.intc)
            if left := having[self._role.take(having) != OUTSIDE].tobytes():
                self._postings[word].frombytes(left)
        self._outdated = True
        for orphan in np.flatnonzero((self._role != OUTSIDE) & np.isin(self._parent, rows)).tolist():
            self._find_parent(orphan)

    def _find_parent(self, row: int) -> tuple[Rows, NDArray[np.float64]]:
        """Find a row's parent. Returns the rows that share a word with it, and their similarity to it."""
        postings = b"".join(self._postings[word] for word in self._words[row] if word in self._postings)
        sharing, shared = np.unique(np.frombuffer(postings, np.intc), return_counts=True)
        others = sharing.astype(np.intp)
        similarity = shared / (self._length[row] + self._length[others] - shared)
        allowed = self._role[others] == LEAF
        if self._role[row] == LEAF:
            allowed &= self._priority[others] > self._priority[row]
        best = self._similarity[row] = (similarity * allowed).max(initial=0)
        closest = others[allowed & (similarity == best)]
        self._parent[row] = closest[self._priority[closest].argmax()] if len(closest) else ROOT
        return others, similarity
