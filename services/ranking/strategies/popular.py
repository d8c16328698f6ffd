"""Gopidi's popularity recommender: the most popular articles first."""

from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.formula import FormulaStrategy


class PopularStrategy(FormulaStrategy):
    def formula(self) -> Scores:
        return self.context.live_articles.popularity

    def reason(self, row: int) -> str:
        return reasons.popular(self.context.catalog, row) or super().reason(row)
