"""What the learned ranker knows about a reader and an article. Training, serving and evaluation all call this."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.common.clock import HOUR
from services.ranking.arrays import Rows, Vectors, max_or_zero
from services.ranking.catalog.catalog import NONE, WORD_BUCKETS, Catalog
from services.ranking.catalog.decayed_counts import EXPOSURE, HALF_LIVES, READS, VIEWS
from services.ranking.readers.reader import ReaderFeatures

Matrix = NDArray[np.float32]

SPANS = [f"{half_life / HOUR:g}h" for half_life in HALF_LIVES]
FEATURE_NAMES = (
    # Trained models are stored with these names. "like_" means similarity, and "talk" is social popularity.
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
    """A row for each article, and a column for each of `FEATURE_NAMES`."""
    cosines: Matrix
    """A row for each article, and a column for each that the reader liked."""
    vectors: Vectors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, FEATURE_NAMES.index(name)]


def features(reader_features: ReaderFeatures, rows: Rows, now: float, liked_vectors: Vectors | None = None) -> Features:
    """No value depends on the other rows, so a model trained on short lists holds for many candidates."""
    catalog = reader_features.catalog
    vectors = catalog.embeddings.centred(rows)
    liked = catalog.embeddings.centred(reader_features.liked_rows) if liked_vectors is None else liked_vectors
    cosines = vectors @ liked.T
    columns = (
        *_affinities(reader_features, rows),
        *_similarities(reader_features, cosines, liked),
        _similarity_to_disliked(reader_features, vectors),
        _shared_words(reader_features, rows),
        *_engagement(catalog, rows, now),
        np.log1p(np.maximum(now - catalog.published[rows], 0) / HOUR),
        np.sqrt(catalog.social[rows] / (catalog.max_social or 1)),
        *_past_exposure(reader_features, rows, now),
    )
    values = np.empty((len(FEATURE_NAMES), len(rows)), np.float32)
    for place, column in enumerate(columns):
        values[place] = column
    return Features(values.T, cosines, vectors)


def _affinities(reader_features: ReaderFeatures, rows: Rows) -> tuple[NDArray[np.floating] | float, ...]:
    catalog, liked, profile = reader_features.catalog, reader_features.liked_rows, reader_features.categories
    sources = np.bincount(catalog.source[liked], reader_features.liked_weights, len(catalog.source_codes))
    sources[NONE] = 0
    return (
        np.sqrt(catalog.categories.take(rows, axis=0) @ profile / (profile.sum() or 1)),
        reader_features.sections[catalog.section[rows]],
        np.sqrt(sources[catalog.source[rows]]),
        math.log1p(len(liked)),
    )


def _similarities(
    reader_features: ReaderFeatures, cosines: Matrix, liked: Vectors
) -> tuple[NDArray[np.floating] | float, ...]:
    if not len(liked):
        return 0, 0, 0, 0, 0
    top, last = np.sort(cosines, axis=1)[:, -3:], cosines[:, :5]
    overall = reader_features.liked_weights @ liked
    like_all = cosines @ reader_features.liked_weights / (np.sqrt(overall @ overall) or 1)
    return like_all, top[:, -1], _mean(top), _mean(last), cosines[:, 0]


def _mean(rows: Matrix) -> NDArray[np.float32]:
    """Several times quicker than `mean` on rows this short."""
    return rows @ np.full(rows.shape[1], 1 / rows.shape[1], np.float32)


def _similarity_to_disliked(reader_features: ReaderFeatures, vectors: Vectors) -> NDArray[np.floating] | float:
    if not len(reader_features.disliked):
        return 0.0
    disliked = reader_features.catalog.embeddings.centred(reader_features.rows[reader_features.disliked])
    return np.asarray((disliked @ vectors.T).max(axis=0, initial=0))


def _shared_words(reader_features: ReaderFeatures, rows: Rows) -> NDArray[np.floating]:
    """TF-IDF similarity to what the reader liked, which finds names that the embedding model does not know."""
    catalog = reader_features.catalog
    buckets, weights = reader_features.words
    liked = np.zeros(WORD_BUCKETS, np.float32)
    np.add.at(liked, buckets, weights)
    words, length = catalog.word_buckets.take(rows, axis=0), np.sqrt(liked.take(buckets) @ weights)
    return np.asarray(np.sqrt(np.vecdot(liked.take(words), catalog.word_weights(words)) / (length or 1)))


def _engagement(catalog: Catalog, rows: Rows, now: float) -> tuple[NDArray[np.floating], ...]:
    counts, site = catalog.counts.of(rows, now), catalog.counts.of_site(now)
    expected = counts[:, EXPOSURE] * (site[READS] + 1) / (site[EXPOSURE] + 1)
    return (
        *np.log1p(counts[:, VIEWS]).T,
        *np.log1p(counts[:, READS]).T,
        *np.log((counts[:, READS] + PRIOR_CLICKS) / (expected + PRIOR_CLICKS)).T,
        *np.log1p(site[READS]),
    )


def _past_exposure(reader_features: ReaderFeatures, rows: Rows, now: float) -> tuple[NDArray[np.floating] | float, ...]:
    seen, places = reader_features.places(rows)
    shown, just_shown, read = np.zeros((3, len(rows)))
    times = reader_features.shown[places]
    shown[seen] = np.log1p(times)
    just_shown[seen] = (times > 0) / (1 + np.sqrt(np.maximum(now - reader_features.shown_at[places], 0) / HOUR))
    read[seen] = reader_features.read[places]
    idle = min(max(now - max_or_zero(reader_features.at), 0), 72 * HOUR)
    return shown, just_shown, read, math.log1p(idle / HOUR)
