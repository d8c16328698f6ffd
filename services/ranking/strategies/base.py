"""What every strategy is given, and what it answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from services.ranking.blend import Scores
from services.ranking.catalog import Catalog, Mask, Rows
from services.ranking.interests import Interest, interests
from services.ranking.model import Model
from services.ranking.reader import Taste
from services.ranking.shelf import Shelf, best
from services.ranking.topics import TopicIndex
from services.ranking.tree import SimilarityTree

# A request helps the tree along, but never waits for a large import to be inserted.
INSERTS_A_REQUEST = 100


@dataclass
class Ask:
    """One reader's request at one moment. Made by `Ranker.ask`."""

    catalog: Catalog
    shelf: Shelf
    tree: SimilarityTree
    topics: TopicIndex
    model: Model
    taste: Taste
    now: float
    alpha: float
    boosts: Scores | None = None
    """An editor's factor for each catalog row. Only `learned` heeds it."""

    @cached_property
    def popularity(self) -> Scores:
        """In the shelf's order."""
        return self.catalog.popularity.take(self.shelf.rows)

    @cached_property
    def personal(self) -> Scores:
        """In the shelf's order. Assign to it to use scores computed elsewhere, such as in Solr."""
        return (self.taste.categories @ self.shelf.categories).astype(np.float64)

    @property
    def interests(self) -> list[Interest]:
        if self.taste.interests is not None:
            return self.taste.interests
        whole = self.tree.catch_up(INSERTS_A_REQUEST)
        found = interests(self.tree, self.taste, self.now)
        if whole:
            self.taste.interests = found
        return found


class Choice(NamedTuple):
    row: int
    score: float
    reason: str


class Strategy(Protocol):
    def choose(self, ask: Ask, eligible: Mask, limit: int) -> list[Choice]:
        """A list of up to `limit` articles, one a story, from the catalog rows in `eligible`, which are all live."""

    def score(self, ask: Ask, rows: Rows) -> Scores:
        """The strategy's order of preference among some live articles, before any shaping of the list."""


def descending(ask: Ask, scores: Scores, eligible: Mask, batch: int) -> Iterator[tuple[int, float]]:
    """Eligible rows with their scores (given in the shelf's order), highest first, sorting no more than is read."""
    open_scores = np.where(eligible.take(ask.shelf.rows), scores, -np.inf)
    done = 0
    while done < len(scores):
        places = best(open_scores, done + batch)[done:]
        for row, score in zip(ask.shelf.rows[places].tolist(), open_scores[places].tolist(), strict=True):
            if score == -np.inf:
                return
            yield row, score
        done, batch = done + batch, 4 * batch


def one_a_story(
    catalog: Catalog, ranked: Iterable[tuple[int, float]], limit: int, reason: Callable[[int], str]
) -> list[Choice]:
    stories: dict[int, Choice] = {}
    for row, score in ranked:
        if (story := catalog.story.item(row)) not in stories:
            stories[story] = Choice(row, score, reason(row))
            if len(stories) == limit:
                break
    return list(stories.values())
