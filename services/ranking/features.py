"""What the learned ranker knows about a reader and an article. Training, serving and evaluation all call this."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, Vectors, highest
from services.ranking.catalog import NONE, WORD_BUCKETS, Catalog
from services.ranking.reader import Taste
from services.ranking.tally import EXPOSURE, HALF_LIVES, HOUR, READS, VIEWS

Matrix = NDArray[np.float32]

SPANS = [f"{half_life / HOUR:g}h" for half_life in HALF_LIVES]
NAMES = (
    *("category", "section", "source", "history"),
    *("like_all", "like_closest", "like_top3", "like_last5", "like_last", "like_disliked", "shared_words"),
    *(f"{count}_{span}" for count in ("views", "reads", "click_rate", "traffic") for span in SPANS),
    *("age", "talk"),
    *("times_shown", "just_shown", "already_read", "idle"),
)

# Expected clicks that an article must gather before its own click rate outweighs the site's.
PRIOR_CLICKS = 2.0


@dataclass(frozen=True)
class Features:
    values: Matrix
    """A row for each article, and a column for each of `NAMES`."""
    cosines: Matrix
    """A row for each article, and a column for each that the reader liked."""
    vectors: Vectors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, NAMES.index(name)]


def features(taste: Taste, rows: Rows, now: float, liked_vectors: Vectors | None = None) -> Features:
    """No value depends on the other rows, so a model trained on short lists holds for many candidates."""
    catalog = taste.catalog
    vectors = catalog.embeddings.centred(rows)
    liked = catalog.embeddings.centred(taste.liked_rows) if liked_vectors is None else liked_vectors
    cosines = vectors @ liked.T
    columns = (
        *_habits(taste, rows),
        *_likeness(taste, cosines, liked),
        _like_disliked(taste, vectors),
        _shared_words(taste, rows),
        *_crowd(catalog, rows, now),
        np.log1p(np.maximum(now - catalog.published[rows], 0) / HOUR),
        np.sqrt(catalog.talk[rows] / (catalog.most_talk or 1)),
        *_dealings(taste, rows, now),
    )
    values = np.empty((len(NAMES), len(rows)), np.float32)
    for place, column in enumerate(columns):
        values[place] = column
    return Features(values.T, cosines, vectors)


def _habits(taste: Taste, rows: Rows) -> tuple[NDArray[np.floating] | float, ...]:
    catalog, liked = taste.catalog, taste.liked_rows
    sources = np.bincount(catalog.source[liked], taste.liking, len(catalog.source_codes))
    sources[NONE] = 0
    return (
        np.sqrt(catalog.categories.take(rows, axis=0) @ taste.categories / (taste.categories.sum() or 1)),
        taste.sections[catalog.section[rows]],
        np.sqrt(sources[catalog.source[rows]]),
        math.log1p(len(liked)),
    )


def _likeness(taste: Taste, cosines: Matrix, liked: Vectors) -> tuple[NDArray[np.floating] | float, ...]:
    if not len(liked):
        return 0, 0, 0, 0, 0
    top, last = np.sort(cosines, axis=1)[:, -3:], cosines[:, :5]
    overall = taste.liking @ liked
    like_all = cosines @ taste.liking / (np.sqrt(overall @ overall) or 1)
    return like_all, top[:, -1], _mean(top), _mean(last), cosines[:, 0]


def _mean(rows: Matrix) -> NDArray[np.float32]:
    """Several times quicker than `mean` on rows this short."""
    return rows @ np.full(rows.shape[1], 1 / rows.shape[1], np.float32)


def _like_disliked(taste: Taste, vectors: Vectors) -> NDArray[np.floating] | float:
    if not len(taste.disliked):
        return 0.0
    return np.asarray((taste.catalog.embeddings.centred(taste.rows[taste.disliked]) @ vectors.T).max(axis=0, initial=0))


def _shared_words(taste: Taste, rows: Rows) -> NDArray[np.floating]:
    """TF-IDF similarity to what the reader liked, which finds names that the embedding model has never met."""
    catalog, (buckets, weights), liked = taste.catalog, taste.words, np.zeros(WORD_BUCKETS, np.float32)
    np.add.at(liked, buckets, weights)
    words, length = catalog.word_buckets.take(rows, axis=0), np.sqrt(liked.take(buckets) @ weights)
    return np.asarray(np.sqrt(np.vecdot(liked.take(words), catalog.word_weights(words)) / (length or 1)))


def _crowd(catalog: Catalog, rows: Rows, now: float) -> tuple[NDArray[np.floating], ...]:
    counts, site = catalog.tallies.of(rows, now), catalog.tallies.of_site(now)
    expected = counts[:, EXPOSURE] * (site[READS] + 1) / (site[EXPOSURE] + 1)
    return (
        *np.log1p(counts[:, VIEWS]).T,
        *np.log1p(counts[:, READS]).T,
        *np.log((counts[:, READS] + PRIOR_CLICKS) / (expected + PRIOR_CLICKS)).T,
        *np.log1p(site[READS]),
    )


def _dealings(taste: Taste, rows: Rows, now: float) -> tuple[NDArray[np.floating] | float, ...]:
    met, places = taste.places(rows)
    shown, just_shown, read = np.zeros((3, len(rows)))
    times = taste.shown[places]
    shown[met] = np.log1p(times)
    just_shown[met] = (times > 0) / (1 + np.sqrt(np.maximum(now - taste.shown_at[places], 0) / HOUR))
    read[met] = taste.read[places]
    idle = min(max(now - highest(taste.at), 0), 72 * HOUR)
    return shown, just_shown, read, math.log1p(idle / HOUR)
