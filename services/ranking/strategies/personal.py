"""Gopidi's profile recommender: the best matches for the reader's categories first."""

import numpy as np

from services.ranking.blend import Scores
from services.ranking.strategies import reasons
from services.ranking.strategies.formula import FormulaStrategy


class PersonalStrategy(FormulaStrategy):
    scores_in_solr = True

    def formula(self) -> Scores:
        return self.context.personal.astype(np.float64)

    def reason(self, row: int) -> str:
        return reasons.interest(self.context.reader_features, row) or super().reason(row)
