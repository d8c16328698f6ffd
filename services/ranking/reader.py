"""A reader, and their taste in terms of one catalog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking import behaviour
from services.ranking.behaviour import Trace, fading
from services.ranking.catalog import NONE, Catalog, Rows, Vectors, word_vector
from services.ranking.topics import Topic

if TYPE_CHECKING:
    from services.ranking.interests import Interest

MAX_LIKED = 200
MAX_DISLIKED = 30
PRIOR_READS = 5


class History(NamedTuple):
    """A reader's traces as columns."""

    articles: Sequence[str] = ()
    numbers: NDArray[np.float64] = behaviour.numbers(())

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> Self:
        return cls([trace.article for trace in traces], behaviour.numbers(traces))


@dataclass(frozen=True)
class Reader:
    """The default is a stranger."""

    id: str = ""
    categories: Mapping[str, float] = field(default_factory=dict)
    history: History = field(default_factory=History)
    follows: Sequence[Topic] = ()
    mutes: Sequence[Topic] = ()


class Taste:
    """Good for as long as neither the reader nor the catalog changes, so worth keeping between requests."""

    def __init__(self, reader: Reader, catalog: Catalog) -> None:
        self.reader = reader
        self.catalog = catalog
        self.revision = catalog.revision
        self.interests: list[Interest] | None = None
        self.neighbours: list[Rows] | None = None
        articles, numbers = reader.history
        rows = np.fromiter(map(catalog.rows.get, articles, repeat(-1)), np.intp, len(articles))
        known = np.flatnonzero(rows >= 0)
        # Anyone can claim to have read an id, and a reason would then quote a headline that is not out yet.
        known = known[~catalog.embargoed[rows[known]]]
        known = known[np.argsort(rows[known])]
        self.rows = rows[known]
        self.numbers = numbers.take(known, axis=1)
        self.weight, self.at, self.read, self.dismissed, self.shown, self.shown_at, *_ = self.numbers

    @cached_property
    def finished(self) -> Rows:
        """Articles that must not be offered again."""
        return self.rows.compress(self.read + self.dismissed > 0)

    @cached_property
    def categories(self) -> NDArray[np.float32]:
        """The category profile, as weights on the catalog's columns."""
        return np.array([self.reader.categories.get(name, 0) for name in self.catalog.category_codes.names], np.float32)

    @cached_property
    def shares(self) -> list[tuple[int, float]]:
        """The columns of `categories` that are not 0, with their weights."""
        return [(code, share) for code, share in enumerate(self.categories.tolist()) if share]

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

    def vectors(self, places: Rows) -> Vectors:
        """Not kept, since they are a hundred times the size of the rest."""
        return self.catalog.centred(self.rows[places])

    @cached_property
    def sections(self) -> NDArray[np.float64]:
        """For each section, the log of how much more of it the reader likes than the site publishes."""
        count = len(self.catalog.section_codes)
        usual = np.bincount(self.catalog.section, minlength=count) / (len(self.catalog.rows) or 1) + 0.003
        liked = np.bincount(self.catalog.section[self.rows[self.liked]], self.liking, count) * len(self.liked)
        lift = np.log((liked / usual + PRIOR_READS) / (len(self.liked) + PRIOR_READS))
        lift[NONE] = 0
        return np.asarray(lift)

    @cached_property
    def words(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The word buckets of all that the reader liked, and weights that make their `word_vector` a unit one."""
        words = self.catalog.word_buckets[self.rows[self.liked]]
        used = words != NONE
        buckets, weights = words[used], (self.catalog.word_weights(words) * self.liking[:, None])[used]
        return buckets, weights / np.sqrt(word_vector(buckets, weights).take(buckets) @ weights or 1, dtype=np.float32)

    def places(self, rows: Rows) -> tuple[Rows, Rows]:
        """Which of some rows the reader has met, and their places in `rows`."""
        places = np.searchsorted(self.rows, rows)
        met = np.flatnonzero(np.append(self.rows, -1)[places] == rows)
        return met, places[met]

    def _latest(self, chosen: NDArray[np.bool_]) -> Rows:
        places = np.flatnonzero(chosen)
        return places[np.lexsort((self.catalog.key[self.rows[places]], -self.at[places]))]
