"""The one way in: serving and evaluation both rank through a `Ranker`."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from services.ranking.arrays import Mask, max_or_zero
from services.ranking.blend import DEFAULT_ALPHA
from services.ranking.catalog.catalog import Catalog
from services.ranking.catalog.live_articles import LiveArticles
from services.ranking.catalog.subjects import SubjectIndex
from services.ranking.model.click_model import UNTRAINED_MODEL
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.strategies.base import RankingContext, Strategy
from services.ranking.strategies.formulas import Hybrid, Latest, Personal, Popular
from services.ranking.strategies.learned import Learned
from services.ranking.strategies.tree import Trecom
from services.ranking.tree.similarity_tree import SimilarityTree

StrategyName = Literal["learned", "tree", "hybrid", "personal", "popular", "latest"]

STRATEGIES: Mapping[StrategyName, Strategy] = {
    "learned": Learned(),
    "tree": Trecom(),
    "hybrid": Hybrid(),
    "personal": Personal(),
    "popular": Popular(),
    "latest": Latest(),
}


class RankedArticle(NamedTuple):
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
        self.subjects = SubjectIndex(catalog)
        self.model = UNTRAINED_MODEL
        self._live_articles = self._other_articles = LiveArticles(catalog, catalog.live)

    def context(
        self, reader_features: ReaderFeatures, now: float, *, alpha: float = DEFAULT_ALPHA, live: Mask | None = None
    ) -> RankingContext:
        """Finish with the answer before the catalog next changes. `live` stands in for the catalog's own."""
        catalog = self.catalog
        if reader_features.revision != catalog.revision:
            reader_features = ReaderFeatures(reader_features.reader, catalog)
        if live is None:
            if (live_articles := self._live_articles).revision != catalog.revision:
                live_articles = self._live_articles = LiveArticles(catalog, catalog.live, live_articles)
        elif (live_articles := self._other_articles).revision != catalog.revision or not np.array_equal(
            live_articles.live, live
        ):
            live_articles = self._other_articles = LiveArticles(catalog, live, live_articles)
        return RankingContext(catalog, live_articles, self.tree, self.subjects, self.model, reader_features, now, alpha)


def recommend(
    strategy: StrategyName, context: RankingContext, eligible: Mask | None = None, limit: int = 10
) -> list[RankedArticle]:
    """A reader's list, from the catalog rows in `eligible` (by default all of them)."""
    if limit < 1 or not len(context.live_articles.rows):
        return []
    choices = STRATEGIES[strategy].choose(
        context, context.unread if eligible is None else context.unread & eligible, limit
    )
    place, popularity, personal = context.live_articles.place.item, context.live_articles.popularity, context.personal
    most_popular, most_personal = max_or_zero(popularity) or 1, max_or_zero(personal) or 1
    return [
        RankedArticle(
            row, score, popularity.item(at := place(row)) / most_popular, personal.item(at) / most_personal, reason
        )
        for row, score, reason in choices
    ]
