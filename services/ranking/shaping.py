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
    codes, caps = (catalog.category.take(rows), catalog.source.take(rows)), (MAX_OF_A_CATEGORY, MAX_OF_A_SOURCE)
    # In units of ECHO_PENALTY, so that a cosine can be taken off as it is.
    left, closest = (scores / ECHO_PENALTY).astype(np.float32), np.full(len(rows), ECHO_COSINE, np.float32)
    repeat, over = REPEAT_PENALTY / ECHO_PENALTY, OVER_THE_CAP / ECHO_PENALTY
    left[first_wild:] -= over / 2
    chosen: dict[int, int] = {}
    while len(chosen) < min(limit, len(rows)):
        if len(chosen) % PAGE == 0:
            penalised = left.copy()
            on_page: tuple[list[int], ...] = [], []
        standing = penalised - closest
        if len(chosen) % PAGE == WILD_PLACE:
            standing[first_wild:] += over
        place = int(standing.argmax())
        if left.item(place) == -np.inf:
            break
        left[place] = penalised[place] = -np.inf
        if chosen.setdefault(catalog.story.item(rows.item(place)), place) != place or len(chosen) == limit:
            continue
        np.maximum(closest, vectors.dot(vectors[place]), out=closest)
        for column, cap, seen in zip(codes, caps, on_page, strict=True):
            if (code := column.item(place)) != NONE:
                seen.append(code)
                np.putmask(penalised, column == code, penalised - (over if seen.count(code) == cap else repeat))
    return list(chosen.values())
