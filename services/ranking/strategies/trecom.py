"""TRECOM: a row of unread articles for each interest, and the list read off column by column."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from services.ranking import reasons
from services.ranking.blend import Scores
from services.ranking.catalog import Mask, Rows
from services.ranking.interests import Interest
from services.ranking.strategies.base import Ask, Choice, descending, one_a_story
from services.ranking.strategies.formulas import Hybrid


class Trecom:
    def choose(self, ask: Ask, eligible: Mask, limit: int) -> list[Choice]:
        owners: dict[int, Interest] = {}

        def from_interests() -> Iterator[tuple[int, float]]:
            for row, interest in by_columns(ask.interests, eligible):
                owners[row] = interest
                yield row, 1 / len(owners)

        def from_blend() -> Iterator[tuple[int, float]]:
            for row, _ in descending(ask, Hybrid().of_shelf(ask), eligible, 2 * limit):
                yield row, 0.0

        def reason(row: int) -> str:
            if row not in owners:
                return Hybrid().reason(ask, row) or reasons.recent(ask.catalog, row)
            return _shared_with_a_read(ask, row, owners[row]) or reasons.recent(ask.catalog, row)

        return one_a_story(ask.catalog, chain(from_interests(), from_blend()), limit, reason)

    def score(self, ask: Ask, rows: Rows) -> Scores:
        """Articles order as the relevance of the best interest that holds them, and then by time."""
        found = ask.interests
        places = ask.tree.layout.place[rows]
        relevance = np.zeros(len(rows))
        for interest in reversed(found):
            first = ask.tree.layout.place[interest.articles[0]]
            relevance[(first <= places) & (places < first + len(interest.articles))] = interest.relevance
        return relevance - 1e-12 * ask.shelf.place[rows]


def by_columns(found: list[Interest], eligible: Mask) -> Iterator[tuple[int, Interest]]:
    """Each interest's newest article, then each one's second newest, and so on, with no article twice."""
    taken: set[int] = set()

    def row_of(interest: Interest) -> Iterator[tuple[int, Interest]]:
        for row in interest.newest_first[eligible[interest.newest_first]].tolist():
            if row not in taken:
                taken.add(row)
                yield row, interest

    rows = [row_of(interest) for interest in found]
    while rows:
        for row in list(rows):
            if cell := next(row, None):
                yield cell
            else:
                rows.remove(row)


def _shared_with_a_read(ask: Ask, row: int, interest: Interest) -> str | None:
    words = set(ask.catalog.words[row])
    shared = {read: len(words.intersection(ask.catalog.words[read])) for read in interest.reads[:20].tolist()}
    closest = max(shared, key=shared.__getitem__)
    return reasons.resembles(ask.taste, closest) if shared[closest] else None
