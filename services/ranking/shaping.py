"""From the best-scoring articles to a list worth reading."""

import numpy as np

from services.ranking.arrays import Rows, Vectors
from services.ranking.blend import Scores
from services.ranking.catalog import NONE, Catalog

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
    groups = ((catalog.category.take(rows), MAX_OF_A_CATEGORY), (catalog.source.take(rows), MAX_OF_A_SOURCE))
    left, closest = scores.copy(), np.full(len(rows), ECHO_COSINE)
    left[first_wild:] -= OVER_THE_CAP / 2
    chosen: dict[int, int] = {}
    while len(chosen) < min(limit, len(rows)):
        if len(chosen) % PAGE == 0:
            penalised = left.copy()
            on_page: list[list[int]] = [[] for _ in groups]
        standing = penalised - ECHO_PENALTY * closest
        if len(chosen) % PAGE == WILD_PLACE:
            standing[first_wild:] += OVER_THE_CAP
        place = int(standing.argmax())
        if left.item(place) == -np.inf:
            break
        left[place] = penalised[place] = -np.inf
        if chosen.setdefault(catalog.story.item(rows.item(place)), place) != place:
            continue
        np.maximum(closest, vectors.dot(vectors[place]), out=closest)
        for (codes, cap), seen in zip(groups, on_page, strict=True):
            if (code := codes.item(place)) != NONE:
                seen.append(code)
                penalised[codes == code] -= OVER_THE_CAP if seen.count(code) == cap else REPEAT_PENALTY
    return list(chosen.values())
