"""The few hundred articles that the learned ranker scores, out of all the live ones."""

from itertools import islice

import numpy as np

from services.ranking.catalog import Mask, Rows, Vectors, hashed, sketch
from services.ranking.shelf import best
from services.ranking.strategies.base import Ask
from services.ranking.strategies.formulas import Hybrid
from services.ranking.strategies.trecom import by_columns
from services.ranking.tally import HOUR

# Enough to outlast the reader's own reads, which are the nearest of all, and the next page or two.
SPARE_NEIGHBOURS = 120


def candidates(ask: Ask, eligible: Mask, limit: int) -> Rows:
    """In the shelf's order."""
    shelf, taste = ask.shelf, ask.taste
    places = np.flatnonzero(eligible.take(shelf.rows))
    each = 10 + limit
    if len(places) <= 8 * each:
        return shelf.rows[places]

    def top(scores: np.ndarray, count: int) -> Rows:
        return places[best(scores.take(places), count)]

    def among(rows: Rows) -> Rows:
        return np.sort(shelf.place[rows[eligible[rows]]])[:each]

    found = [
        places[:each],
        among(shelf.heads),
        top(ask.popularity, each),
        top(Hybrid().of_shelf(ask), each),
        among(ask.topics.rows(taste.reader.follows)),
        shelf.place[list(islice(by_columns(ask.interests, eligible), limit))],
    ]
    if ask.boosts is not None:
        found.append(among(np.flatnonzero(ask.boosts > 1)))
    if len(taste.liked) and len(shelf.sketches):
        found += _neighbours(ask, eligible, counts=(2 * each, each // 2))
    return shelf.rows[sorted(set(np.concatenate(found).tolist()))]


def _neighbours(ask: Ask, eligible: Mask, *, counts: tuple[int, int]) -> list[Rows]:
    """Shelf places of the articles nearest to all that the reader liked, and to the last of it."""
    taste, rows = ask.taste, ask.shelf.rows

    def search(among: Rows | slice) -> list[Rows]:
        liked = taste.vectors(taste.liked)
        return [
            best(_nearness(ask, vector)[among], SPARE_NEIGHBOURS + counts[0])
            for vector in (taste.liking @ liked, liked[0])
        ]

    taste.neighbours = taste.neighbours or search(slice(None))
    found = [places[eligible[rows[places]]] for places in taste.neighbours]
    if any(len(places) < count for places, count in zip(found, counts, strict=True)):
        allowed = np.flatnonzero(eligible.take(rows))
        found = [allowed[places] for places in search(allowed)]
    return [places[:count] for places, count in zip(found, counts, strict=True)]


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
