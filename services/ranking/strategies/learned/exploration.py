"""One place on each page tries something else, so that readers and the models meet what they otherwise would not."""

import numpy as np

from services.common.clock import HOUR
from services.common.text.hashing import hash63
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.strategies.context import RankingContext

TEMPERATURE = 0.5
# One list in this many explores only among the random articles. On a busy site those seldom win by their scores, and
# a new article has to be shown to someone before it can be read.
RANDOM_ONLY = 5
_OUTWEIGHS_ANY_SCORE = 20.0
_GOLDEN_RATIO = 0.6180339887


class Exploration:
    """A reader's draws are the same for an hour, on every replica."""

    def __init__(self, context: RankingContext) -> None:
        self._context = context
        self._seed = hash63(f"{context.reader_features.reader.id} {context.now // HOUR}")

    def random_rows(self, eligible: Mask, count: int) -> Rows:
        """Mostly new ones."""
        rows = self._context.live_articles.rows
        # Steps of the golden ratio spread evenly from any start; cubing them favours the newest articles.
        draws = (self._seed % 2**32 / 2**32 + _GOLDEN_RATIO * np.arange(count)) % 1
        drawn = rows[(draws**3 * len(rows)).astype(np.intp)]
        return np.asarray(drawn[eligible[drawn]])

    def noise(self, rows: Rows, first_random: int) -> Scores:
        """Gumbel noise: the highest score with it added is a draw from the softmax of the scores."""
        uniform = ((self._context.catalog.key.take(rows) ^ self._seed) % 1_000_003 + 1) / 1_000_004
        noise: Scores = -TEMPERATURE * np.log(-np.log(uniform))
        if (self._seed >> 32) % RANDOM_ONLY == 0:
            noise[first_random:] += _OUTWEIGHS_ANY_SCORE
        return noise
