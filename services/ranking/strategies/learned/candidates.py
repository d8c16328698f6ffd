"""The hundred or so articles that the learned ranker scores, out of all the live ones."""

import numpy as np

from services.ranking.arrays import Mask, Rows, Vectors, top_k
from services.ranking.catalog.embeddings import sketch
from services.ranking.strategies.base import first_of_each_story
from services.ranking.strategies.context import RankingContext
from services.ranking.strategies.learned.new_interests import LATEST_READS

# Extra neighbours are kept for the next page or two. The search adds one more for each article that the reader liked,
# since those are the nearest of all and are not eligible.
SPARE_NEIGHBOURS = 40
MOST_ACTIVE = 25


def retrieve(context: RankingContext, eligible: Mask, limit: int, categories: dict[int, int]) -> Rows:
    """The candidates of all the retrievers, newest first. `categories` says how many stories each must supply."""
    live_articles, reader_features, quota = context.live_articles, context.reader_features, 10 + limit
    if np.count_nonzero(eligible) <= 8 * quota:
        return live_articles.rows[eligible.take(live_articles.rows)]

    def newest(rows: Rows) -> Rows:
        return live_articles.rows.take(np.sort(live_articles.place.take(rows[eligible.take(rows)]))[:quota])

    front = _first(live_articles.rows[: 4 * quota], eligible, few := (limit + 1) // 2)
    groups = [
        _most_active(context, eligible, MOST_ACTIVE + limit),
        *(_most_active(context, eligible, count, category) for category, count in categories.items()),
        front if len(front) == few else _first(live_articles.rows, eligible, few),
        _first(live_articles.newest_per_group, eligible, limit),
        _first(live_articles.rows.take(live_articles.most_popular[:quota]), eligible, few),
    ]
    if reader_features.reader.follows:
        groups.append(newest(context.subjects.rows(reader_features.reader.follows)))
    if context.boosts is not None:
        groups.append(newest(np.flatnonzero(context.boosts > 1)))
    if len(live_articles.sketches):
        if len(reader_features.liked):
            groups += _neighbours(context, eligible, counts=(quota, quota // 3))
        if context.article is not None:
            nearness = _nearness(context, context.catalog.embeddings.centred(np.array([context.article]))[0])
            groups.append(_first(live_articles.rows.take(top_k(nearness, SPARE_NEIGHBOURS)), eligible, limit))
    found = np.zeros(len(live_articles.rows), np.bool_)
    found[live_articles.place.take(np.concatenate(groups))] = True
    return live_articles.rows[found]


def _most_active(context: RankingContext, eligible: Mask, count: int, category: int | None = None) -> Rows:
    """It tries the overall best first, since most lists exclude very few rows."""
    catalog, live_articles = context.catalog, context.live_articles
    likely = live_articles.most_active(context.now, category)
    found = _first(likely, eligible, count)
    if len(found) == count and 2 * len(set(catalog.story.take(found).tolist())) > count:
        return found
    allowed = (eligible if category is None else eligible & (catalog.category == category)).take(live_articles.rows)
    rows, activity = live_articles.rows[allowed], live_articles.activity(context.now)[allowed]
    return first_of_each_story(catalog, rows.take(top_k(activity, 50 * count)), count)


def _first(rows: Rows, eligible: Mask, count: int) -> Rows:
    return rows[eligible.take(rows)][:count]


def _neighbours(context: RankingContext, eligible: Mask, *, counts: tuple[int, int]) -> list[Rows]:
    """The articles nearest to the mean of what the reader liked, and those nearest to the latest few."""
    reader_features, rows = context.reader_features, context.live_articles.rows

    def search(among: Mask | slice) -> list[Rows]:
        directions = (
            reader_features.liked_weights @ context.liked_vectors,
            context.liked_vectors[:LATEST_READS].sum(axis=0),
        )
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


def _nearness(context: RankingContext, vector: Vectors) -> np.ndarray:
    differing = np.bitwise_count(context.live_articles.sketches ^ sketch(vector)[:, None])
    return np.asarray(-context.live_articles.stale_bits - differing.sum(axis=0, dtype=np.int16))
