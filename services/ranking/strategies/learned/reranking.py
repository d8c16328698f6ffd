"""Reranks scored candidates for diversity and exploration."""

import numpy as np

from services.ranking.arrays import Rows, Vectors
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import NONE, Catalog

PAGE_SIZE = 10
EXPLORATION_POSITION = 7
MAX_OF_A_CATEGORY = 6
MAX_OF_A_SOURCE = 4

# In the units of a score, so each repeat must be that much more likely to be read than something else.
REPEAT_PENALTY = 0.15
SIMILARITY_PENALTY = 4.0
SIMILAR_COSINE = 0.5
CAP_PENALTY = 100.0


def diversify(
    catalog: Catalog, rows: Rows, scores: Scores, vectors: Vectors, limit: int, *, first_exploratory: int
) -> list[int]:
    """Places in `rows`: one a story, and on each page no category or source beyond its cap while others are left.

    The rows from `first_exploratory` on are exploration candidates, and one place on each page is kept for them.
    """
    codes, caps = (catalog.category.take(rows), catalog.source.take(rows)), (MAX_OF_A_CATEGORY, MAX_OF_A_SOURCE)
    # In units of SIMILARITY_PENALTY, so that a cosine can be subtracted without scaling.
    remaining, closest = (
        (scores / SIMILARITY_PENALTY).astype(np.float32),
        np.full(len(rows), SIMILAR_COSINE, np.float32),
    )
    repeat, over = REPEAT_PENALTY / SIMILARITY_PENALTY, CAP_PENALTY / SIMILARITY_PENALTY
    remaining[first_exploratory:] -= over / 2
    chosen: dict[int, int] = {}
    while len(chosen) < min(limit, len(rows)):
        if len(chosen) % PAGE_SIZE == 0:
            penalised = remaining.copy()
            on_page: tuple[list[int], ...] = [], []
        adjusted = penalised - closest
        if len(chosen) % PAGE_SIZE == EXPLORATION_POSITION:
            adjusted[first_exploratory:] += over
        place = int(adjusted.argmax())
        if remaining.item(place) == -np.inf:
            break
        remaining[place] = penalised[place] = -np.inf
        if chosen.setdefault(catalog.story.item(rows.item(place)), place) != place or len(chosen) == limit:
            continue
        np.maximum(closest, vectors.dot(vectors[place]), out=closest)
        for column, cap, seen in zip(codes, caps, on_page, strict=True):
            if (code := column.item(place)) != NONE:
                seen.append(code)
                np.putmask(penalised, column == code, penalised - (over if seen.count(code) == cap else repeat))
    return list(chosen.values())
