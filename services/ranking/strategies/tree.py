"""TRECOM: a row of unread articles for each interest, and the list read off column by column."""

import heapq
from collections.abc import Iterator
from itertools import chain, count

import numpy as np

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, Strategy, first_of_each_story
from services.ranking.strategies.context import RankingContext
from services.ranking.strategies.hybrid import HybridStrategy
from services.ranking.tree.interests import InterestNode


class TreeStrategy(Strategy):
    def __init__(self, context: RankingContext) -> None:
        super().__init__(context)
        self._fallback = HybridStrategy(context)
        self._reciprocal_ranks: dict[int, float] = {}

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        """From the reader's interests, and from the blend once those run out."""
        eligible = self.context.without_liked(eligible)
        rows, blend = by_columns(self.context.interests, eligible), self._fallback.descending(eligible, 2 * limit)
        # The tree knows only what was read, so the further typed weights moved the profile, the more the blend gets.
        if moved := max(map(abs, self.context.reader_features.reader.correction.values()), default=0):
            rows = interleaved(blend, rows, share=moved)
        return first_of_each_story(self.context.catalog, chain(self._ranked(rows), blend), limit)

    def score(self, rows: Rows) -> Scores:
        """The relevance of the best interest that holds each article. The newer article wins a tie."""
        interests, tree = self.context.interests, self.context.interest_cache.tree
        places, relevance = tree.anchors(rows), np.zeros(len(rows))
        for interest in reversed(interests):
            first = tree.layout.place[interest.articles[0]]
            relevance[(first <= places) & (places < first + len(interest.articles))] = interest.relevance
        return relevance - 1e-12 * self.context.live_articles.place[rows]

    def rerank(self, rows: Rows, scores: Scores, limit: int) -> list[Choice]:
        """The interests take turns, as they did among the candidates. By score, the best would fill the list."""
        context = self.context
        # Sharing a node with a read may come down to one word, so a reason names the read only if their meanings agree.
        cosines = context.catalog.embeddings.centred(rows) @ context.liked_vectors.T
        return [
            Choice(
                row,
                self._reciprocal_ranks.get(row, 0.0),
                reasons.resembles(context.reader_features, row, row_cosines) or self._fallback.reason(row),
            )
            for row, row_cosines in zip(rows.tolist(), cosines, strict=True)
        ]

    def _ranked(self, rows: Iterator[int]) -> Iterator[int]:
        for rank, row in enumerate(rows, 1):
            self._reciprocal_ranks.setdefault(row, 1 / rank)
            yield row


def interleaved(first: Iterator[int], second: Iterator[int], *, share: float) -> Iterator[int]:
    """`first` gets `share` of the places, until one of them runs out."""
    turns = (zip(count(step / 2, step), rows) for rows, step in ((first, 1 - share), (second, share)))
    return (row for _, row in heapq.merge(*turns, key=lambda turn: turn[0]))


def by_columns(interests: list[InterestNode], eligible: Mask) -> Iterator[int]:
    """Each interest's newest article, then each one's second newest, and so on, with no article twice."""
    taken: set[int] = set()

    def row_of(interest: InterestNode) -> Iterator[int]:
        for row in interest.newest_first.tolist():
            if eligible.item(row) and row not in taken:
                taken.add(row)
                yield row

    rows = [row_of(interest) for interest in interests]
    while rows:
        for row in list(rows):
            if (cell := next(row, None)) is not None:
                yield cell
            else:
                rows.remove(row)
