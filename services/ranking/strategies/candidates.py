"""The few hundred articles that the learned ranker scores, out of all the live ones."""

from itertools import islice

import numpy as np

from services.ranking.arrays import Mask, Rows, Vectors, best, hashed
from services.ranking.blend import Scores
from services.ranking.embeddings import sketch
from services.ranking.strategies.base import Ask
from services.ranking.strategies.formulas import Hybrid
from services.ranking.strategies.trecom import by_columns
from services.ranking.tally import HOUR

# Neighbours to spare for the next page or two. The reader's own reads are the nearest of all, and take as many again.
SPARE = 40


def candidates(ask: Ask, eligible: Mask, limit: int) -> Rows:
    """In the shelf's order."""
    shelf, taste, each = ask.shelf, ask.taste, 10 + limit
    if np.count_nonzero(eligible) <= 8 * each:
        return shelf.rows[eligible.take(shelf.rows)]

    def newest(rows: Rows) -> Rows:
        return shelf.rows.take(np.sort(shelf.place.take(rows[eligible.take(rows)]))[:each])

    def leading(likely: Rows, scores: Scores) -> Rows:
        """Nearly all rows are eligible for most lists, so the best of them all seldom leave too few."""
        if len(found := _first(shelf.rows.take(likely), eligible, each)) == each:
            return found
        allowed = eligible.take(shelf.rows)
        return shelf.rows[allowed].take(best(scores[allowed], each))

    blended, front = Hybrid().of_shelf(ask), _first(shelf.rows[: 4 * each], eligible, each)
    groups = [
        leading(shelf.most_popular, shelf.popularity),
        leading(best(blended, 2 * each), blended),
        np.fromiter(islice(by_columns(ask.interests, eligible), limit), np.intp),
        front if len(front) == each else _first(shelf.rows, eligible, each),
        _first(shelf.heads, eligible, each),
    ]
    if taste.reader.follows:
        groups.append(newest(ask.topics.rows(taste.reader.follows)))
    if ask.boosts is not None:
        groups.append(newest(np.flatnonzero(ask.boosts > 1)))
    if len(taste.liked) and len(shelf.sketches):
        groups += _neighbours(ask, eligible, counts=(2 * each, each // 2))
    found = np.zeros(len(shelf.rows), np.bool_)
    found[shelf.place.take(np.concatenate(groups))] = True
    return shelf.rows[found]


def _first(rows: Rows, eligible: Mask, count: int) -> Rows:
    return rows[eligible.take(rows)][:count]


def _neighbours(ask: Ask, eligible: Mask, *, counts: tuple[int, int]) -> list[Rows]:
    """The articles nearest to all that the reader liked, and to the last of it."""
    taste, rows = ask.taste, ask.shelf.rows

    def search(among: Mask | slice) -> list[Rows]:
        directions = taste.liking @ ask.liked_vectors, ask.liked_vectors[0]
        return [
            rows[among].take(best(_nearness(ask, direction)[among], count + spare))
            for direction, count, spare in zip(directions, counts, (len(taste.liked) + SPARE, SPARE), strict=True)
        ]

    taste.neighbours = taste.neighbours or search(slice(None))
    found = [_first(near, eligible, count) for near, count in zip(taste.neighbours, counts, strict=True)]
    if any(len(near) < count for near, count in zip(found, counts, strict=True)):
        return [near[:count] for near, count in zip(search(eligible.take(rows)), counts, strict=True)]
    return found


def wild_cards(ask: Ask, eligible: Mask, count: int) -> Rows:
    """Articles drawn by lot, mostly new ones. A reader's draw holds for an hour, on every replica."""
    rows = ask.shelf.rows
    seed = hashed(f"{ask.taste.reader.id} {ask.now // HOUR}")
    # Steps of the golden ratio spread evenly from any start; cubing them favours the front of the shelf.
    draws = (seed % 2**32 / 2**32 + 0.6180339887 * np.arange(count)) % 1
    drawn = rows[(draws**3 * len(rows)).astype(np.intp)]
    return np.asarray(drawn[eligible[drawn]])


def _nearness(ask: Ask, vector: Vectors) -> np.ndarray:
    differing = np.bitwise_count(ask.shelf.sketches ^ sketch(vector)[:, None])
    return np.asarray(-differing.sum(axis=0, dtype=np.int16))
