"""What the learned ranker knows about a reader and an article. Training, serving and evaluation all call this."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.common.clock import HOUR
from services.ranking.arrays import Rows, Vectors, max_or_zero
from services.ranking.catalog.catalog import NONE, WORD_BUCKETS
from services.ranking.model.engagement import ENGAGEMENT_NAMES, engagement
from services.ranking.readers.reader import ReaderFeatures

Matrix = NDArray[np.float32]

FEATURE_NAMES = (
    # Trained models are stored with these names. "like_" means similarity, and "talk" is social popularity.
    *("category", "section", "source", "history"),
    *("like_all", "like_closest", "like_top3", "like_last5", "like_visit", "like_disliked", "shared_words"),
    *("age", "talk"),
    *("times_shown", "just_shown", "already_read", "idle"),
    *ENGAGEMENT_NAMES,
)
_COLUMN = {name: place for place, name in enumerate(FEATURE_NAMES)}

VISIT_HALF_LIFE = 0.5 * HOUR


@dataclass(frozen=True)
class Features:
    values: Matrix
    """A row for each article, and a column for each of `FEATURE_NAMES`."""
    cosines: Matrix
    """A row for each article, and a column for each that the reader liked."""
    vectors: Vectors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, _COLUMN[name]]


def features(reader_features: ReaderFeatures, rows: Rows, now: float, liked_vectors: Vectors | None = None) -> Features:
    """No value depends on the other rows, so a model trained on short lists holds for many candidates."""
    catalog = reader_features.catalog
    now = catalog.present(now)
    vectors = catalog.embeddings.centred(rows)
    liked = catalog.embeddings.centred(reader_features.liked_rows) if liked_vectors is None else liked_vectors
    cosines = vectors @ liked.T
    columns = (
        *_affinities(reader_features, rows),
        *_similarities(reader_features, cosines, liked, now),
        _similarity_to_disliked(reader_features, vectors),
        _shared_words(reader_features, rows),
        np.log1p(np.maximum(now - catalog.published.take(rows), 0) / HOUR),
        np.sqrt(catalog.social.take(rows) / (catalog.max_social or 1)),
        *_past_exposure(reader_features, rows, now),
    )
    values = np.empty((len(FEATURE_NAMES), len(rows)), np.float32)
    for place, column in enumerate(columns):
        values[place] = column
    values[len(columns) :] = engagement(catalog.counts, rows, now)
    return Features(values.T, cosines, vectors)


def _affinities(reader_features: ReaderFeatures, rows: Rows) -> tuple[NDArray[np.floating] | float, ...]:
    catalog, liked, profile = reader_features.catalog, reader_features.liked_rows, reader_features.mix
    sources = np.bincount(catalog.source[liked], reader_features.liked_weights, len(catalog.source_codes))
    sources[NONE] = 0
    return (
        np.sqrt(catalog.categories.take(rows, axis=0) @ profile),
        reader_features.sections[catalog.section[rows]],
        np.sqrt(sources[catalog.source[rows]]),
        math.log1p(len(liked)),
    )


def _similarities(
    reader_features: ReaderFeatures, cosines: Matrix, liked: Vectors, now: float
) -> tuple[NDArray[np.floating] | float, ...]:
    if not len(liked):
        return 0, 0, 0, 0, 0
    top, last = np.sort(cosines, axis=1)[:, -3:], cosines[:, :5]
    overall = reader_features.liked_weights @ liked
    like_all = cosines @ reader_features.liked_weights / (np.sqrt(overall @ overall) or 1)
    # A read's weight grows with the time on its page, so an article that was left at once hardly steers the visit.
    latest = reader_features.liked[:5]
    visit = reader_features.weight.take(latest) * np.exp2(
        np.minimum(reader_features.at.take(latest) - now, 0) / VISIT_HALF_LIFE
    )
    return like_all, top[:, -1], _mean(top), _mean(last), last @ (visit / max(visit.sum(), 1))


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


def _past_exposure(reader_features: ReaderFeatures, rows: Rows, now: float) -> tuple[NDArray[np.floating] | float, ...]:
    seen, places = reader_features.places(rows)
    shown, just_shown, read = np.zeros((3, len(rows)))
    times = reader_features.shown[places]
    shown[seen] = np.log1p(times)
    just_shown[seen] = (times > 0) / (1 + np.sqrt(np.maximum(now - reader_features.shown_at[places], 0) / HOUR))
    read[seen] = reader_features.read[places]
    idle = min(max(now - max_or_zero(reader_features.at), 0), 72 * HOUR)
    return shown, just_shown, read, math.log1p(idle / HOUR)
