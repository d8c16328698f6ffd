"""TRECOM's interests: the nodes of the similarity tree where a reader's reads come together."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from services.ranking.catalog import Catalog, Rows
from services.ranking.layout import Layout
from services.ranking.reader import Taste
from services.ranking.tally import DAY
from services.ranking.tree import SimilarityTree

ANCHOR_SPAN = 30 * DAY
NEWS_HALF_LIFE = 1 * DAY
MAX_INTERESTS = 20
# Of the best interest's. Unrelated reads merge too, near the root, and such a node is merely all the news.
LEAST_RELEVANCE = 0.15
NEIGHBOURHOOD = 4
LONE_READ_SHARE = 0.5
KEYWORD_SAMPLE = 200


@dataclass
class Interest:
    catalog: Catalog
    articles: Rows
    reads: Rows
    """The latest first. One that has left the tree stands beside the live article most like it."""
    relevance: float

    @cached_property
    def newest_first(self) -> Rows:
        return self.articles[np.argsort(-self.catalog.published[self.articles], kind="stable")]

    def keywords(self, count: int = 5) -> list[str]:
        """Words of the node that recur in it, above all in what the reader read."""
        terms = self.catalog.terms
        in_node = Counter(word for row in self.newest_first[:KEYWORD_SAMPLE].tolist() for word in terms(row))
        in_reads = Counter(word for row in self.reads.tolist() for word in terms(row))
        return sorted(in_node, key=lambda word: -in_node[word] * (0.2 + in_reads[word]))[:count]


def interests(tree: SimilarityTree, taste: Taste, now: float) -> list[Interest]:
    """A reader's interests, the most relevant first."""
    catalog, layout = taste.catalog, tree.layout
    recent = taste.liked[taste.at[taste.liked] >= now - ANCHOR_SPAN]
    anchors = tree.anchors(taste.rows[recent])
    order = np.flatnonzero(anchors >= 0)
    order = order[np.argsort(anchors[order], kind="stable")]
    reads, places = recent[order], anchors[order]
    if not len(reads) or len(layout.leaves) < 2:
        return []

    nodes = merges = _merges(layout, np.unique(places))
    if len(nodes) < MAX_INTERESTS // 2:
        # Too few reads meet to fill a list, so each also speaks for the small subtree around it.
        nodes = np.union1d(nodes, [_neighbourhood(layout, place) for place in np.unique(places).tolist()])
    start, stop = layout.start[nodes], layout.stop[nodes]
    first, last = np.searchsorted(places, start), np.searchsorted(places, stop)

    def within(values: np.ndarray) -> np.ndarray:
        totals = np.concatenate([[0], np.cumsum(values)])
        return np.asarray(totals[last] - totals[first])

    size = stop - start + within(~catalog.live[taste.rows[reads]])
    unread = stop - start > within(catalog.live[taste.rows[reads]] & (taste.read[reads] > 0))
    age = layout.newest.max() - layout.newest[nodes]
    relevance = within(taste.weight[reads]) / size * np.exp2(-age / NEWS_HALF_LIFE) * unread
    if len(nodes) > len(merges):
        relevance *= np.where(np.isin(nodes, merges), 1, LONE_READ_SHARE)

    # Two subtrees are nested or apart, so the Jaccard similarity of their reads is a ratio of counts.
    shared = np.maximum(np.minimum(last[:, None], last) - np.maximum(first[:, None], first), 0)
    unlike = 1 - shared / np.maximum((last - first)[:, None], last - first)
    found: list[Interest] = []
    floor = relevance.max() * LEAST_RELEVANCE
    while len(found) < MAX_INTERESTS and relevance[node := relevance.argmax()] > floor:
        its_reads = taste.rows[recent[np.sort(order[first[node] : last[node]])]]
        found.append(Interest(catalog, layout.leaves[start[node] : stop[node]], its_reads, float(relevance[node])))
        relevance *= unlike[node]
    return found


def _merges(layout: Layout, places: Rows) -> Rows:
    """Where the paths from neighbouring leaves meet: the largest node that divides each pair."""
    if len(places) < 2:
        return places[:0]
    return np.asarray(np.maximum.reduceat(layout.by_size[: places[-1] + 1], places[:-1] + 1) % len(layout.leaves))


def _neighbourhood(layout: Layout, place: int) -> int:
    """The lowest node above a leaf that holds enough articles for a row of the list."""
    around = np.flatnonzero((layout.start <= place) & (place < layout.stop))
    around = around[around > 0]
    sizes = layout.stop[around] - layout.start[around]
    return int(around[np.where(sizes >= min(NEIGHBOURHOOD, sizes.max()), sizes, np.inf).argmin()])
