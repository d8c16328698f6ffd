"""The one way in: serving and evaluation both rank through a `Ranker`."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from services.ranking.arrays import Mask, highest
from services.ranking.blend import DEFAULT_ALPHA
from services.ranking.catalog import Catalog
from services.ranking.model import STARTING
from services.ranking.reader import Taste
from services.ranking.shelf import Shelf
from services.ranking.strategies.base import Ask, Strategy
from services.ranking.strategies.formulas import Hybrid, Latest, Personal, Popular
from services.ranking.strategies.learned import Learned
from services.ranking.strategies.trecom import Trecom
from services.ranking.topics import TopicIndex
from services.ranking.tree import SimilarityTree

StrategyName = Literal["learned", "tree", "hybrid", "personal", "popular", "latest"]

STRATEGIES: Mapping[StrategyName, Strategy] = {
    "learned": Learned(),
    "tree": Trecom(),
    "hybrid": Hybrid(),
    "personal": Personal(),
    "popular": Popular(),
    "latest": Latest(),
}


class Pick(NamedTuple):
    row: int
    score: float
    popularity: float
    """As a share of the most popular live article's."""
    personal: float
    """The category match, as a share of the best live article's."""
    reason: str


class Ranker:
    """A catalog with all that is derived from it. Not for use from several threads at once."""

    def __init__(self, catalog: Catalog, tree: SimilarityTree | None = None) -> None:
        self.catalog = catalog
        self.tree = tree or SimilarityTree(catalog)
        self.topics = TopicIndex(catalog)
        self.model = STARTING
        self._shelf = self._other_shelf = Shelf(catalog, catalog.live)

    def ask(self, taste: Taste, now: float, *, alpha: float = DEFAULT_ALPHA, live: Mask | None = None) -> Ask:
        """Finish with the answer before the catalog next changes. `live` stands in for the catalog's own."""
        catalog = self.catalog
        if taste.revision != catalog.revision:
            taste = Taste(taste.reader, catalog)
        if live is None:
            if (shelf := self._shelf).revision != catalog.revision:
                shelf = self._shelf = Shelf(catalog, catalog.live, shelf)
        elif (shelf := self._other_shelf).revision != catalog.revision or not np.array_equal(shelf.live, live):
            shelf = self._other_shelf = Shelf(catalog, live, shelf)
        return Ask(catalog, shelf, self.tree, self.topics, self.model, taste, now, alpha)


def recommend(strategy: StrategyName, ask: Ask, eligible: Mask | None = None, limit: int = 10) -> list[Pick]:
    """A reader's list, from the catalog rows in `eligible` (by default all of them)."""
    if limit < 1 or not len(ask.shelf.rows):
        return []
    choices = STRATEGIES[strategy].choose(ask, ask.unread if eligible is None else ask.unread & eligible, limit)
    place, popularity, personal = ask.shelf.place.item, ask.shelf.popularity, ask.personal
    most_popular, most_personal = highest(popularity) or 1, highest(personal) or 1
    return [
        Pick(row, score, popularity.item(at := place(row)) / most_popular, personal.item(at) / most_personal, reason)
        for row, score, reason in choices
    ]
