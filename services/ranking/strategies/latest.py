"""The newest articles first."""

import numpy as np

from services.common.clock import DAY
from services.ranking.blend import Scores
from services.ranking.strategies.formula import FormulaStrategy


class LatestStrategy(FormulaStrategy):
    def formula(self) -> Scores:
        published = self.context.catalog.published.take(self.context.live_articles.rows)
        return np.asarray(1 / (1 + (published[:1] - published) / DAY))
