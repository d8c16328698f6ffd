"""TRECOM: a row of unread articles for each interest, and the list read off column by column."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, RankingContext, descending, not_yet_found, one_a_story
from services.ranking.strategies.formulas import Hybrid
from services.ranking.tree.interests import InterestNode


class Trecom:
    def choose(self, context: RankingContext, eligible: Mask, limit: int) -> list[Choice]:
        eligible = not_yet_found(context, eligible)

        def from_blend() -> Iterator[tuple[int, float]]:
            for row, _ in descending(context, Hybrid().score_all(context), eligible, 2 * limit):
                yield row, 0.0

        from_interests = ((row, 1 / place) for place, row in enumerate(by_columns(context.interests, eligible), 1))
        return _explained(
            context, one_a_story(context.catalog, chain(from_interests, from_blend()), limit, lambda _: "")
        )

    def score(self, context: RankingContext, rows: Rows) -> Scores:
        """Articles order as the relevance of the best interest that holds them, and then by time."""
        found = context.interests
        places = context.tree.anchors(rows)
        relevance = np.zeros(len(rows))
        for interest in reversed(found):
            first = context.tree.layout.place[interest.articles[0]]
            relevance[(first <= places) & (places < first + len(interest.articles))] = interest.relevance
        return relevance - 1e-12 * context.live_articles.place[rows]


def by_columns(found: list[InterestNode], eligible: Mask) -> Iterator[int]:
    """Each interest's newest article, then each one's second newest, and so on, with no article twice."""
    taken: set[int] = set()

    def row_of(interest: InterestNode) -> Iterator[int]:
        for row in interest.newest_first.tolist():
            if eligible.item(row) and row not in taken:
                taken.add(row)
                yield row

    rows = [row_of(interest) for interest in found]
    while rows:
        for row in list(rows):
            if (cell := next(row, None)) is not None:
                yield cell
            else:
                rows.remove(row)


def _explained(context: RankingContext, choices: list[Choice]) -> list[Choice]:
    """Sharing a node with a read may come down to one word, so the read is named only if they are alike in meaning."""
    cosines = (
        context.catalog.embeddings.centred(np.array([choice.row for choice in choices], np.intp))
        @ context.liked_vectors.T
    )
    return [
        Choice(row, score, reasons.resembles(context.reader_features, row, alike) or Hybrid().explained(context, row))
        for (row, score, _), alike in zip(choices, cosines, strict=True)
    ]
