"""The few hundred articles that the learned ranker scores, out of all the live ones."""

from itertools import islice

import numpy as np

from services.common.clock import HOUR
from services.common.text.hashing import hash63
from services.ranking.arrays import Mask, Rows, Vectors, top_k
from services.ranking.blend import Scores
from services.ranking.catalog.embeddings import sketch
from services.ranking.strategies.context import RankingContext
from services.ranking.strategies.hybrid import HybridStrategy
from services.ranking.strategies.tree import by_columns

# Extra neighbours are kept for the next page or two. The search adds one more for each article that the reader liked,
# since those are the nearest of all and are not eligible.
SPARE_NEIGHBOURS = 40


def retrieve(context: RankingContext, eligible: Mask, limit: int) -> Rows:
    """The candidates of all the retrievers, newest first."""
    live_articles, reader_features, quota = context.live_articles, context.reader_features, 10 + limit
    if np.count_nonzero(eligible) <= 8 * quota:
        return live_articles.rows[eligible.take(live_articles.rows)]

    def newest(rows: Rows) -> Rows:
        return live_articles.rows.take(np.sort(live_articles.place.take(rows[eligible.take(rows)]))[:quota])

    def leading(likely: Rows, scores: Scores) -> Rows:
        """The best eligible rows. It tries the overall best first, since most lists exclude very few rows."""
        if len(found := _first(live_articles.rows.take(likely), eligible, quota)) == quota:
            return found
        allowed = eligible.take(live_articles.rows)
        return live_articles.rows[allowed].take(top_k(scores[allowed], quota))

    blended, front = HybridStrategy(context).formula(), _first(live_articles.rows[: 4 * quota], eligible, quota)
    groups = [
        leading(live_articles.most_popular, live_articles.popularity),
        leading(top_k(blended, 2 * quota), blended),
        np.fromiter(islice(by_columns(context.interests, eligible), limit), np.intp),
        front if len(front) == quota else _first(live_articles.rows, eligible, quota),
        _first(live_articles.newest_per_group, eligible, quota),
    ]
    if reader_features.reader.follows:
        groups.append(newest(context.subjects.rows(reader_features.reader.follows)))
    if context.boosts is not None:
        groups.append(newest(np.flatnonzero(context.boosts > 1)))
    if len(reader_features.liked) and len(live_articles.sketches):
        groups += _neighbours(context, eligible, counts=(2 * quota, quota // 2))
    found = np.zeros(len(live_articles.rows), np.bool_)
    found[live_articles.place.take(np.concatenate(groups))] = True
    return live_articles.rows[found]


def _first(rows: Rows, eligible: Mask, count: int) -> Rows:
    return rows[eligible.take(rows)][:count]


def _neighbours(context: RankingContext, eligible: Mask, *, counts: tuple[int, int]) -> list[Rows]:
    """The articles nearest to the mean of what the reader liked, and those nearest to the latest liked article."""
    reader_features, rows = context.reader_features, context.live_articles.rows

    def search(among: Mask | slice) -> list[Rows]:
        directions = reader_features.liked_weights @ context.liked_vectors, context.liked_vectors[0]
        return [
            rows[among].take(top_k(_nearness(context, direction)[among], count + spare))
            for direction, count, spare in zip(
                directions, counts, (len(reader_features.liked) + SPARE_NEIGHBOURS, SPARE_NEIGHBOURS), strict=True
            )
        ]

    reader_features.neighbours = reader_features.neighbours or search(slice(None))
    found = [_first(near, eligible, count) for near, count in zip(reader_features.neighbours, counts, strict=True)]
    if any(len(near) < count for near, count in zip(found, counts, strict=True)):
        return [near[:count] for near, count in zip(search(eligible.take(rows)), counts, strict=True)]
    return found


def exploration_candidates(context: RankingContext, eligible: Mask, count: int) -> Rows:
    """Articles sampled at random, mostly new ones. A reader's sample is the same for an hour, on every replica."""
    rows = context.live_articles.rows
    seed = hash63(f"{context.reader_features.reader.id} {context.now // HOUR}")
    # Steps of the golden ratio spread evenly from any start; cubing them favours the newest articles.
    draws = (seed % 2**32 / 2**32 + 0.6180339887 * np.arange(count)) % 1
    drawn = rows[(draws**3 * len(rows)).astype(np.intp)]
    return np.asarray(drawn[eligible[drawn]])


def _nearness(context: RankingContext, vector: Vectors) -> np.ndarray:
    differing = np.bitwise_count(context.live_articles.sketches ^ sketch(vector)[:, None])
    return np.asarray(-differing.sum(axis=0, dtype=np.int16))
