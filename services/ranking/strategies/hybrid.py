"""Gopidi's hybrid recommender: popularity and the category match, blended by α."""

from services.ranking.blend import Scores, blend
from services.ranking.strategies import reasons
from services.ranking.strategies.formula import FormulaStrategy


class HybridStrategy(FormulaStrategy):
    def formula(self) -> Scores:
        return blend(self.context.live_articles.popularity, self.context.personal, alpha=self.context.alpha)

    def reason(self, row: int) -> str:
        context = self.context
        popular = reasons.popular(context.catalog, row) if context.alpha > 0 else None
        interest = reasons.interest(context.reader_features, row) if context.alpha < 1 else None
        if popular and interest:
            return f"{interest}, and {popular[0].lower()}{popular[1:]}"
        return popular or interest or super().reason(row)
