"""The articles that are most similar to the page's own."""

import numpy as np

from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Strategy


class RelatedStrategy(Strategy):
    """Its rows are places in `context.similarities`, since a match may be older than anything in the catalog."""

    needs_article = True

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        return np.flatnonzero(eligible)

    def score(self, rows: Rows) -> Scores:
        return np.array(self.context.similarities).take(rows)

    def reason(self, row: int) -> str:
        return reasons.RELATED
