"""The articles with the most readers in a window of time."""

import numpy as np

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies.formula import FormulaStrategy


class MostReadStrategy(FormulaStrategy):
    chart = "always"
    counts_readers = True

    def formula(self) -> Scores:
        return self.context.readers.take(self.context.live_articles.rows).astype(np.float64)

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        return super().candidates(eligible & (self.context.readers > 0), limit)

    def reason(self, row: int) -> str:
        readers = self.context.readers.item(row)
        return f"Read by {readers:,} {'person' if readers == 1 else 'people'}"
