"""TRECOM's interests: the nodes of the similarity tree where a reader's reads come together."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from services.common.clock import DAY
from services.ranking.arrays import Rows
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.tree.layout import TreeLayout
from services.ranking.tree.similarity_tree import SimilarityTree

ANCHOR_SPAN = 30 * DAY
NEWS_HALF_LIFE = 1 * DAY
MAX_INTERESTS = 20
# As a share of the best interest's relevance. Unrelated reads also merge, near the root, and this excludes such
# nodes, which cover all the news.
LEAST_RELEVANCE = 0.15
NEIGHBOURHOOD = 4
LONE_READ_SHARE = 0.5
KEYWORD_SAMPLE = 200


@dataclass
class InterestNode:
    catalog: Catalog
    articles: Rows
    relevance: float
    _liked: Rows
    _among_liked: Rows

    @property
    def reads(self) -> Rows:
        """The latest first. One that has left the tree is placed at the most similar live article."""
        return self._liked.take(np.sort(self._among_liked))

    @cached_property
    def newest_first(self) -> Rows:
        return self.articles.take((-self.catalog.published.take(self.articles)).argsort(kind="stable"))

    def keywords(self, count: int = 5) -> list[str]:
        """Words of the node that recur in it, above all in what the reader read."""
        terms = self.catalog.terms
        in_node = Counter(word for row in self.newest_first[:KEYWORD_SAMPLE].tolist() for word in terms(row))
        in_reads = Counter(word for row in self.reads.tolist() for word in terms(row))
        return sorted(in_node, key=lambda word: -in_node[word] * (0.2 + in_reads[word]))[:count]


class InterestCache:
    """Keeps a reader's interests for as long as their features exist and the tree's layout stays the same."""

    def __init__(self, tree: SimilarityTree) -> None:
        self.tree = tree
        self._found: WeakKeyDictionary[ReaderFeatures, tuple[TreeLayout, list[InterestNode]]] = WeakKeyDictionary()

    def of(self, reader_features: ReaderFeatures, now: float) -> list[InterestNode]:
        self.tree.catch_up_briefly()
        found = self._found.get(reader_features)
        if found is None or found[0] is not self.tree.layout:
            found = self._found[reader_features] = self.tree.layout, find_interests(self.tree, reader_features, now)
        return found[1]


def find_interests(tree: SimilarityTree, reader_features: ReaderFeatures, now: float) -> list[InterestNode]:
    """A reader's interests, the most relevant first."""
    catalog, layout = reader_features.catalog, tree.layout
    recent = np.count_nonzero(reader_features.at.take(reader_features.liked) >= now - ANCHOR_SPAN)
    anchors = tree.anchors(reader_features.liked_rows[:recent])
    order = anchors.argsort(kind="stable")[np.count_nonzero(anchors < 0) :]
    reads, places = reader_features.liked.take(order), anchors.take(order)
    if not len(reads) or len(layout.leaves) < 2:
        return []

    nodes = merges = _merges(layout, places)
    if len(nodes) < MAX_INTERESTS // 2:
        # There are too few merge nodes to fill a list, so the small subtree around each read is a candidate too.
        around = {_neighbourhood(layout, place) for place in set(places.tolist())}
        nodes = np.array([*merges.tolist(), *sorted(around.difference(merges.tolist()))], np.intp)
    start, stop = layout.start.take(nodes), layout.stop.take(nodes)
    first, last = places.searchsorted(start), places.searchsorted(stop)

    live, totals = catalog.live.take(reader_features.liked_rows.take(order)), np.zeros((3, len(reads) + 1))
    totals[0, 1:] = reader_features.weight.take(reads)
    totals[1, 1:] = ~live
    totals[2, 1:] = live * reader_features.read.take(reads)
    totals = totals.cumsum(axis=1)
    weight, departed, read = totals.take(last, axis=1) - totals.take(first, axis=1)
    size, age = stop - start, layout.latest - layout.newest.take(nodes)
    relevance = weight / (size + departed) * np.exp2(age / -NEWS_HALF_LIFE) * (size > read)
    relevance[len(merges) :] *= LONE_READ_SHARE

    leaves, starts, stops = layout.leaves, start.item, stop.item
    spans = list(zip(first.tolist(), last.tolist(), strict=True))
    return [
        InterestNode(
            catalog, leaves[starts(node) : stops(node)], score, reader_features.liked_rows, order[slice(*spans[node])]
        )
        for node, score in islice(_diversified(relevance, spans), MAX_INTERESTS)
    ]


def _diversified(relevance: Scores, spans: list[tuple[int, int]]) -> Iterator[tuple[int, float]]:
    """The most relevant first, each lowered by its similarity to those before it. `spans` are of the nodes' reads."""
    floor = relevance.max() * LEAST_RELEVANCE
    # Relevance only falls, so a node is compared with the latest choices only when it reaches the top of the heap.
    heap = [(-score, node, 0) for node, score in enumerate(relevance.tolist()) if score > floor]
    heapify(heap)
    chosen: list[tuple[int, int]] = []
    while heap:
        negated, node, compared = heappop(heap)
        (first, last), lowered = spans[node], negated
        for other_first, other_last in chosen[compared:]:
            if other_first < last and first < other_last:
                # Two subtrees are nested or apart, so the Jaccard similarity of their reads is a ratio of counts.
                fewer, more = sorted((last - first, other_last - other_first))
                lowered *= 1 - fewer / more
        if lowered == negated:
            chosen.append((first, last))
            yield node, -negated
        elif -lowered > floor:
            heappush(heap, (lowered, node, len(chosen)))


def _merges(layout: TreeLayout, places: Rows) -> Rows:
    """Where the paths from neighbouring leaves meet: the largest node that divides each pair."""
    apart: Rows = places[:-1][places[:-1] != places[1:]]
    if not len(apart):
        return apart
    return np.asarray(np.maximum.reduceat(layout.by_size[: places[-1] + 1], apart + 1) % len(layout.leaves))


def _neighbourhood(layout: TreeLayout, place: int) -> int:
    """The lowest node above a leaf that holds enough articles for a row of the list."""
    node, start, stop = 0, place, place + 1
    while stop - start < min(NEIGHBOURHOOD, len(layout.leaves)):
        node = layout.parent(start, stop)
        start, stop = layout.start.item(node), layout.stop.item(node)
    return node
