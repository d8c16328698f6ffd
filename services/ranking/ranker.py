"""The one way in: serving and evaluation both rank through a `Ranker`."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from services.ranking.blend import DEFAULT_ALPHA
from services.ranking.catalog import Catalog, Mask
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

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.tree = SimilarityTree(catalog)
        self.topics = TopicIndex(catalog)
        self.model = STARTING
        self._shelf = Shelf(catalog)

    def ask(self, taste: Taste, now: float, *, alpha: float = DEFAULT_ALPHA) -> Ask:
        """Finish with the answer before the catalog next changes."""
        if self._shelf.revision != self.catalog.revision:
            self._shelf = Shelf(self.catalog)
        if taste.revision != self.catalog.revision:
            taste = Taste(taste.reader, self.catalog)
        return Ask(self.catalog, self._shelf, self.tree, self.topics, self.model, taste, now, alpha)


def open_to(ask: Ask, eligible: Mask | None = None) -> Mask:
    """The live rows within `eligible` that the reader has not read, disliked or muted."""
    mask = ask.catalog.live.copy() if eligible is None else ask.catalog.live & eligible
    mask[ask.taste.finished] = False
    if mutes := ask.taste.reader.mutes:
        mask[ask.topics.rows(mutes)] = False
    return mask


def recommend(strategy: StrategyName, ask: Ask, eligible: Mask | None = None, limit: int = 10) -> list[Pick]:
    """A reader's list, from the catalog rows in `eligible` (by default all of them)."""
    if limit < 1 or not len(ask.shelf.rows):
        return []
    choices = STRATEGIES[strategy].choose(ask, open_to(ask, eligible), limit)
    places = ask.shelf.place[[choice.row for choice in choices]]
    popularity, personal = ((part[places] / (part.max() or 1)).tolist() for part in (ask.popularity, ask.personal))
    return [
        Pick(row, score, popular, own, reason)
        for (row, score, reason), popular, own in zip(choices, popularity, personal, strict=True)
    ]
