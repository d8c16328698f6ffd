"""The entry point: serving and evaluation both rank through a `Ranker` and `recommend`."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from services.ranking import strategies
from services.ranking.arrays import Mask, max_or_zero
from services.ranking.blend import DEFAULT_ALPHA
from services.ranking.catalog.catalog import Catalog
from services.ranking.catalog.live_articles import LiveArticles
from services.ranking.catalog.subjects import SubjectIndex
from services.ranking.model.ranking_model import UNTRAINED_MODEL
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.strategies import StrategyName
from services.ranking.strategies.base import Strategy
from services.ranking.strategies.context import RankingContext
from services.ranking.tree.interests import InterestCache
from services.ranking.tree.similarity_tree import SimilarityTree

STRATEGIES: Mapping[StrategyName, type[Strategy]] = {
    name: resolve_name(f"{strategies.__name__}.{path}") for name, path in strategies.REGISTRY.items()
}
LIVE_STRATEGIES = {name: strategy for name, strategy in STRATEGIES.items() if not strategy.needs_article}
"""Those that rank the live articles."""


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
        self._interest_cache = InterestCache(self.tree)
        self._live = self._last_custom = LiveArticles(catalog, catalog.live)

    def context(
        self, reader_features: ReaderFeatures, now: float, *, alpha: float = DEFAULT_ALPHA, live: Mask | None = None
    ) -> RankingContext:
        """It is valid until the catalog next changes. `live` replaces the catalog's own mask of live articles."""
        if reader_features.revision != self.catalog.revision:
            reader_features = ReaderFeatures(reader_features.reader, self.catalog)
        articles = self._live_articles(live)
        return RankingContext(
            self.catalog, articles, self._interest_cache, self.subjects, self.model, reader_features, now, alpha
        )

    def _live_articles(self, mask: Mask | None) -> LiveArticles:
        catalog = self.catalog
        if mask is None:
            if self._live.revision != catalog.revision:
                self._live = LiveArticles(catalog, catalog.live, self._live)
            return self._live
        if self._last_custom.revision != catalog.revision or not np.array_equal(self._last_custom.mask, mask):
            self._last_custom = LiveArticles(catalog, mask, self._last_custom)
        return self._last_custom


def recommend(
    strategy: StrategyName, context: RankingContext, eligible: Mask | None = None, limit: int = 10
) -> list[RankedArticle]:
    """A reader's list, from the catalog rows in `eligible` (by default all of them)."""
    live = context.live_articles
    if limit < 1 or not len(live.rows):
        return []
    ranking = LIVE_STRATEGIES[strategy](context)
    allowed = context.not_rejected if context.is_chart or ranking.chart == "always" else context.unread
    choices = ranking.rank(allowed if eligible is None else allowed & eligible, limit)
    place, popularity, personal = live.place.item, live.popularity.item, context.personal.item
    most_popular, most_personal = max_or_zero(live.popularity) or 1, max_or_zero(context.personal) or 1
    return [
        RankedArticle(row, score, popularity(at := place(row)) / most_popular, personal(at) / most_personal, reason)
        for row, score, reason in choices
    ]
