"""From the best-scoring articles to a list worth reading."""

import numpy as np

from services.ranking.blend import Scores
from services.ranking.catalog import NONE, Catalog, Rows, Vectors

PAGE = 10
WILD_PLACE = 7
MAX_OF_A_CATEGORY = 6
MAX_OF_A_SOURCE = 4

# In the units of a score, so each repeat must be that much more likely to be read than something else.
REPEAT_PENALTY = 0.15
ECHO_PENALTY = 4.0
ECHO_COSINE = 0.5
OVER_THE_CAP = 100.0


def varied(catalog: Catalog, rows: Rows, scores: Scores, vectors: Vectors, limit: int, *, first_wild: int) -> list[int]:
    """Places in `rows`: one a story, and on each page no category or source beyond its cap while others are left.

    The rows from `first_wild` on were drawn by lot, and one place on each page is kept for them.
    """
    stories = catalog.story[rows]
    groups = ((catalog.category[rows], MAX_OF_A_CATEGORY), (catalog.source[rows], MAX_OF_A_SOURCE))
    left, echo = scores.copy(), np.zeros(len(rows))
    left[first_wild:] -= OVER_THE_CAP / 2
    chosen: list[int] = []
    while len(chosen) < min(limit, len(rows)):
        if len(chosen) % PAGE == 0:
            penalty = np.zeros(len(rows))
            on_page: list[list[int]] = [[] for _ in groups]
        standing = left - echo - penalty
        if len(chosen) % PAGE == WILD_PLACE:
            standing[first_wild:] += OVER_THE_CAP
        place = int(standing.argmax())
        if left[place] == -np.inf:
            break
        chosen.append(place)
        np.maximum(echo, ECHO_PENALTY * (vectors @ vectors[place] - ECHO_COSINE), out=echo)
        left[stories == stories[place]] = -np.inf
        for (codes, cap), seen in zip(groups, on_page, strict=True):
            if (code := codes.item(place)) != NONE:
                seen.append(code)
                penalty[codes == code] += OVER_THE_CAP if seen.count(code) == cap else REPEAT_PENALTY
    return chosen
