"""A reader, and their taste in terms of one catalog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from services.ranking.behaviour import Trace, fading
from services.ranking.catalog import Catalog, Rows, Vectors
from services.ranking.topics import Topic

if TYPE_CHECKING:
    from services.ranking.interests import Interest

MAX_LIKED = 200
MAX_DISLIKED = 30


@dataclass(frozen=True)
class Reader:
    """The default is a stranger."""

    id: str = ""
    categories: Mapping[str, float] = field(default_factory=dict)
    traces: Sequence[Trace] = ()
    follows: Sequence[Topic] = ()
    mutes: Sequence[Topic] = ()

    @cached_property
    def columns(self) -> tuple[tuple[str, ...], NDArray[np.float64]]:
        """The traces' articles, and an array with a row for each of their other fields."""
        if not self.traces:
            return (), np.zeros((len(Trace._fields) - 1, 0))
        articles, *numbers = zip(*self.traces, strict=True)
        return articles, np.array(numbers, np.float64)


class Taste:
    """Good for as long as neither the reader nor the catalog changes, so worth keeping between requests."""

    def __init__(self, reader: Reader, catalog: Catalog) -> None:
        self.reader = reader
        self.catalog = catalog
        self.revision = catalog.revision
        self.interests: list[Interest] | None = None
        articles, numbers = reader.columns
        rows = np.fromiter(map(catalog.rows.get, articles, repeat(-1)), np.intp, len(articles))
        known = np.flatnonzero(rows >= 0)
        known = known[np.argsort(rows[known])]
        self.rows = rows[known]
        self.weight, self.at, self.read, self.dismissed, self.shown, self.shown_at = numbers[:, known]

    @cached_property
    def finished(self) -> Rows:
        """Articles that must not be offered again."""
        return self.rows.compress(self.read + self.dismissed > 0)

    @cached_property
    def categories(self) -> NDArray[np.float32]:
        """The category profile, as weights on the catalog's columns."""
        return np.array([self.reader.categories.get(name, 0) for name in self.catalog.category_codes.names], np.float32)

    @cached_property
    def liked(self) -> Rows:
        """Places in `rows` of the articles that count in favour, the latest first."""
        return self._latest(self.weight > 0)[:MAX_LIKED]

    @cached_property
    def disliked(self) -> Rows:
        return self._latest(self.weight < 0)[:MAX_DISLIKED]

    @cached_property
    def liking(self) -> NDArray[np.float32]:
        """Each liked article's share of the reader's interest."""
        at = self.at[self.liked]
        weights = self.weight[self.liked] * fading(at.max(initial=0) - at)
        return np.asarray(weights / (weights.sum() or 1), np.float32)

    @cached_property
    def liked_vectors(self) -> Vectors:
        return self.catalog.centred(self.rows[self.liked])

    @cached_property
    def disliked_vectors(self) -> Vectors:
        return self.catalog.centred(self.rows[self.disliked])

    @cached_property
    def centre(self) -> Vectors:
        """The direction of all that the reader liked."""
        total = self.liking @ self.liked_vectors
        return np.asarray(total / (np.linalg.norm(total) or 1), np.float32)

    @cached_property
    def words(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The word buckets of all that the reader liked, and their weights as a unit vector."""
        words = self.catalog.word_buckets[self.rows[self.liked]]
        buckets, places = np.unique(words.ravel(), return_inverse=True)
        weights = np.bincount(places, (self.catalog.word_weights(words) * self.liking[:, None]).ravel())
        return buckets, weights / (np.linalg.norm(weights) or 1)

    def places(self, rows: Rows) -> tuple[Rows, Rows]:
        """Which of some rows the reader has met, and their places in `rows`."""
        places = np.searchsorted(self.rows, rows)
        met = np.flatnonzero(np.append(self.rows, -1)[places] == rows)
        return met, places[met]

    def _latest(self, chosen: NDArray[np.bool_]) -> Rows:
        places = np.flatnonzero(chosen)
        return places[np.lexsort((self.catalog.key[self.rows[places]], -self.at[places]))]
