"""What the learned ranker knows about a reader and an article. Training, serving and evaluation all call this."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.ranking.catalog import NONE, Catalog, Rows, Vectors, word_vector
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
    closest: Rows
    """The liked article most like each one; meaningless when the reader has liked none."""
    vectors: Vectors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.values[:, NAMES.index(name)]


def features(taste: Taste, rows: Rows, now: float) -> Features:
    """No value depends on the other rows, so a model trained on short lists holds for many candidates."""
    catalog = taste.catalog
    vectors = catalog.centred(rows)
    likeness, closest = _likeness(taste, vectors)
    columns = (
        *_habits(taste, rows),
        *likeness,
        _shared_words(taste, rows),
        *_crowd(catalog, rows, now),
        np.log1p(np.maximum(now - catalog.published[rows], 0) / HOUR),
        np.sqrt(catalog.talk[rows] / (catalog.talk.max(initial=0) or 1)),
        *_dealings(taste, rows, now),
    )
    values = np.empty((len(NAMES), len(rows)), np.float32)
    for place, column in enumerate(columns):
        values[place] = column
    return Features(values.T, closest, vectors)


def _habits(taste: Taste, rows: Rows) -> tuple[NDArray[np.floating] | float, ...]:
    catalog, liked = taste.catalog, taste.rows[taste.liked]
    sources = np.bincount(catalog.source[liked], taste.liking, len(catalog.source_codes))
    sources[NONE] = 0
    return (
        np.sqrt(catalog.categories[rows] @ taste.categories / (taste.categories.sum() or 1)),
        taste.sections[catalog.section[rows]],
        np.sqrt(sources[catalog.source[rows]]),
        float(np.log1p(len(liked))),
    )


def _likeness(taste: Taste, vectors: Vectors) -> tuple[tuple[NDArray[np.floating] | float, ...], Rows]:
    disliked = (taste.vectors(taste.disliked) @ vectors.T).max(axis=0, initial=0) if len(taste.disliked) else 0.0
    if not len(taste.liked):
        return (0, 0, 0, 0, 0, disliked), np.zeros(len(vectors), np.intp)
    liked = taste.vectors(taste.liked)
    cosines = vectors @ liked.T
    top = np.sort(cosines, axis=1)[:, -3:]
    overall = cosines @ taste.liking / (np.linalg.norm(taste.liking @ liked) or 1)
    columns = (overall, top[:, -1], top.mean(axis=1), cosines[:, :5].mean(axis=1), cosines[:, 0], disliked)
    return columns, taste.rows[taste.liked[cosines.argmax(axis=1)]]


def _shared_words(taste: Taste, rows: Rows) -> NDArray[np.floating]:
    """TF-IDF similarity to what the reader liked, which finds names that the embedding model has never met."""
    catalog = taste.catalog
    liked = word_vector(*taste.words)
    words = catalog.word_buckets[rows]
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", liked.take(words), catalog.word_weights(words))))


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
    shown[met] = np.log1p(taste.shown[places])
    just_shown[met] = 1 / (1 + np.sqrt(np.maximum(now - taste.shown_at[places], 0) / HOUR)) * (taste.shown[places] > 0)
    read[met] = taste.read[places]
    idle = np.clip(now - taste.at.max(initial=0), 0, 72 * HOUR)
    return shown, just_shown, read, float(np.log1p(idle / HOUR))
