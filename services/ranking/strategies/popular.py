"""Gopidi's popularity recommender: the most popular articles first."""

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.formula import FormulaStrategy


class PopularStrategy(FormulaStrategy):
    chart = "if the placement is"

    def formula(self) -> Scores:
        return self.context.live_articles.popularity

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        catalog = self.context.catalog
        if self.context.is_chart:
            # Only what people have read or posted about.
            eligible = eligible & (catalog.popularity > catalog.coverage)
        return super().candidates(eligible, limit)

    def reason(self, row: int) -> str:
        return reasons.popular(self.context.catalog, row) or super().reason(row)
