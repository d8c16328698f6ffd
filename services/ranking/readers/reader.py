"""A reader, and their features with respect to one catalog."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows, find_sorted, top_k
from services.ranking.catalog.catalog import NONE, Catalog
from services.ranking.catalog.subjects import SubjectKey
from services.ranking.readers.history import History
from services.ranking.readers.interactions import decay_factor

MAX_LIKED = 200
MAX_DISLIKED = 30
PRIOR_READS = 5
LEAST_INTEREST = 0.03
# A smaller one comes of rounding, when the chart is saved as it stands.
LEAST_CORRECTION = 0.005


class Reader(NamedTuple):
    """The default is an anonymous reader."""

    id: str = ""
    categories: Mapping[str, float] = {}
    history: History = History()
    follows: Sequence[SubjectKey] = ()
    mutes: Sequence[SubjectKey] = ()
    correction: Mapping[str, float] = {}
    """As in `CategoryProfile`."""
    has_stated_interests: bool = False
    overridden_until: float | None = None
    """As in `StatedInterests`."""


class ReaderFeatures:
    """Valid until the reader or the catalog changes, so it can be cached between requests."""

    def __init__(self, reader: Reader, catalog: Catalog) -> None:
        self.reader = reader
        self.catalog = catalog
        self.revision = catalog.revision
        self.neighbours: list[Rows] | None = None
        known, rows = catalog.index.rows_of(reader.history.keys)
        # Anyone can claim to have read an id, and a reason would then quote a headline that is not out yet.
        released = ~catalog.embargoed.take(rows)
        self.rows = rows[released]
        self.columns = reader.history.columns.take(known[released], axis=1)
        self.weight, self.at, self.read, self.dismissed = self.columns[:4]
        self.shown, self.shown_at, self.rated, self.saved = self.columns[4:]

    @cached_property
    def read_or_disliked(self) -> Rows:
        """What must not be offered again: the articles that were read or disliked, and their stories' other reports."""
        return self.catalog.index.with_other_reports(self.rows[self.read + self.dismissed > 0])

    @cached_property
    def liked_unread(self) -> Rows:
        """What the reader liked, shared or saved without opening it, and those stories' other reports."""
        rows = self.rows[(self.read == 0) & ((self.weight > self.rated) | (self.saved > 0))]
        return self.catalog.index.with_other_reports(rows) if len(rows) else rows

    @cached_property
    def categories(self) -> NDArray[np.float32]:
        """The category profile, as weights on the catalog's columns."""
        return self._on_columns(self.reader.categories)

    @cached_property
    def correction(self) -> NDArray[np.float32]:
        return self._on_columns(self.reader.correction)

    @cached_property
    def mix(self) -> NDArray[np.float32]:
        """`categories`, summing to 1. Where the profile has decayed to nothing, as in an old log, what was liked."""
        mix = self.categories
        if not self.reader.categories:
            mix = self.liked_weights @ self.catalog.categories.take(self.liked_rows, axis=0)
        return np.asarray(mix / (mix.sum() or 1))

    @cached_property
    def shares(self) -> list[float]:
        """`categories`, with 0 for those that are too slight for the reader to call an interest."""
        shares = self.categories.tolist()
        least = min(LEAST_INTEREST * sum(shares), max(shares) / 2)
        return [share if share > least else 0.0 for share in shares]

    @cached_property
    def liked(self) -> Rows:
        """Places in `rows` of the articles that count in favour, the latest first."""
        return self._latest(self.weight > 0, MAX_LIKED)

    @cached_property
    def liked_rows(self) -> Rows:
        return self.rows.take(self.liked)

    @cached_property
    def disliked(self) -> Rows:
        return self._latest(self.weight < 0, MAX_DISLIKED)

    @cached_property
    def liked_weights(self) -> NDArray[np.float32]:
        """Each liked article's share of the reader's interest."""
        at = self.at[self.liked]
        weights = self.weight[self.liked] * decay_factor(at.max(initial=0) - at)
        return np.asarray(weights / (weights.sum() or 1), np.float32)

    @cached_property
    def sections(self) -> NDArray[np.float64]:
        """For each section, the log of how much more of it the reader likes than the site publishes."""
        usual = self.catalog.section_shares() + 0.003
        liked = np.bincount(self.catalog.section[self.liked_rows], self.liked_weights, len(usual)) * len(self.liked)
        lift = np.log((liked / usual + PRIOR_READS) / (len(self.liked) + PRIOR_READS))
        lift[NONE] = 0
        return np.asarray(lift)

    @cached_property
    def words(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The word buckets of all that the reader liked, with their weights."""
        words = self.catalog.word_buckets.take(self.liked_rows, axis=0)
        used = words != NONE
        return words[used], (self.catalog.word_weights(words) * self.liked_weights[:, None])[used]

    def places(self, rows: Rows) -> tuple[Rows, Rows]:
        """For the given rows that are in the reader's history: their places in `rows`, and in `self.rows`."""
        return find_sorted(self.catalog.key.take(self.rows), self.catalog.key.take(rows))

    def is_overridden(self, place: int) -> bool:
        """Whether the reader has typed weights since acting on this one of `rows`, and so lowered its category."""
        if self.at.item(place) > (self.reader.overridden_until or 0):
            return False
        return bool(self.correction[self.catalog.category[self.rows[place]]] < -LEAST_CORRECTION)

    def _on_columns(self, weights: Mapping[str, float]) -> NDArray[np.float32]:
        return np.array([weights.get(name, 0) for name in self.catalog.category_codes.names], np.float32)

    def _latest(self, chosen: NDArray[np.bool_], count: int) -> Rows:
        places = chosen.nonzero()[0]
        return places.take(top_k(self.at.take(places), count))
