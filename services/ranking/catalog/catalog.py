"""The articles that ranking knows, as arrays with one row an article."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from services.common.text.hashing import hash63
from services.common.text.tokens import MAX_WORDS, content_words, normalised
from services.ranking.arrays import Mask, Vectors, padded
from services.ranking.catalog.decayed_counts import DecayedCounts
from services.ranking.catalog.embeddings import Embeddings
from services.ranking.catalog.recent_reads import RecentReads
from services.ranking.catalog.row_index import RowIndex

MAX_TAGS = 10
# An article's secondary categories count as main ones from this weight up.
MAIN_CATEGORY_WEIGHT = 0.3
WORD_BUCKETS = 1 << 17
NONE = 0
"""The code of a missing section, source, story, category or word."""


@dataclass(frozen=True, slots=True)
class Card:
    """What ranking reads of an article. Times are seconds since 1970."""

    id: str
    title: str
    published_at: float
    summary: str = ""
    source: str | None = None
    section: str | None = None
    tags: tuple[str, ...] = ()
    language: str | None = None
    feeds: tuple[str, ...] = ()


class NameCodes(dict[str | None, int]):
    """Small numbers for names, given out on first use."""

    def __init__(self) -> None:
        super().__init__({None: NONE})
        self.names = [""]

    def __missing__(self, name: str) -> int:
        self[name] = len(self.names)
        self.names.append(name)
        return self[name]


class Catalog:
    """Live articles, which can be recommended, and older ones, which still explain what readers have read.

    Every array has spare rows, and a removed article's row is used again: anything derived from rows holds only
    while `revision` stays the same. Popularity, `counts` and `recent_reads` change without a new revision.
    """

    def __init__(self) -> None:
        self.revision = 0
        self.popularity_revision = 0
        self.rows: dict[str, int] = {}
        self.cards: dict[int, Card] = {}
        self.texts: dict[int, str] = {}
        self.words: dict[int, tuple[str, ...]] = {}
        self.main_categories: dict[int, list[tuple[int, float]]] = {}
        """The codes and weights of each article's main categories."""
        self.former_categories: dict[int, Sequence[str]] = {}
        self.category_codes, self.section_codes, self.source_codes = NameCodes(), NameCodes(), NameCodes()
        self.origin_codes = NameCodes()
        self.counts = DecayedCounts()
        self.recent_reads = RecentReads()
        self.embeddings = Embeddings()
        self._word_frequency = np.zeros(WORD_BUCKETS, np.float32)
        self._free_rows: list[int] = []

        self.live = np.zeros(0, np.bool_)
        self.embargoed = np.zeros(0, np.bool_)
        self.key = np.zeros(0, np.int64)  # a hash of the id: the same on every replica, as rows are not
        self.changed_at_revision = np.zeros(0, np.int64)
        self.published = np.zeros(0)
        self.section = np.zeros(0, np.intp)
        self.source = np.zeros(0, np.intp)
        self.origin = np.zeros(0, np.intp)  # the feeds that carry it, or its source if there are none
        self.story = np.zeros(0, np.int64)
        self.category = np.zeros(0, np.intp)  # the strongest one
        self.categories = np.zeros((0, 1), np.float32)
        self.word_buckets = np.zeros((0, MAX_WORDS), np.int32)
        self.popularity = np.zeros(0)  # all its parts together
        self.social = np.zeros(0)  # the part that comes from social posts
        self.coverage = np.zeros(0)  # the part that comes from other publishers' reports
        self.max_social = 0.0
        self._index = 0, RowIndex(self.key, self.story)
        self._section_shares = -1, np.zeros(0)
        self._newest = 0, 0.0

    @property
    def index(self) -> RowIndex:
        if self._index[0] != self.revision:
            self._index = self.revision, RowIndex(self.key, self.story, self._index[1])
        return self._index[1]

    def present(self, now: float) -> float:
        """The time of the site's latest event or live article, so that an archive ranks as it did in its day."""
        if self._newest[0] != self.revision:
            self._newest = self.revision, float((self.published * self.live).max(initial=0))
        return min(now, max(self._newest[1], self.counts.latest))

    def put(self, card: Card) -> int:
        """Add or update an article, and return its row. A new one is not live until `set_live` says so."""
        row = self.rows.get(card.id)
        if row is None:
            row = self.rows[card.id] = self._allocate_row()
            self.key[row] = self.story[row] = hash63(card.id)
        elif self.cards[row] == card:
            return row
        self.cards[row] = card
        self.published[row] = card.published_at
        self.section[row] = self.section_codes[card.section or None]
        self.source[row] = self.source_codes[card.source or None]
        self.origin[row] = self.origin_codes[" ".join(card.feeds) or card.source or None]
        self.texts[row] = normalised(f"{card.title} {card.summary}")
        self.words[row] = content_words(self.texts[row], card.language)
        self._index_words(row, self.words[row])
        self.revision += 1
        self.changed_at_revision[row] = self.revision
        return row

    def classify(
        self,
        article: str,
        *,
        categories: Mapping[str, float],
        story: str | None = None,
        embedding: Vectors | None = None,
        former: Sequence[str] = (),
    ) -> None:
        row = self.rows[article]
        self.former_categories[row] = tuple(former)
        codes = [self.category_codes[name] for name in categories]
        if missing := len(self.category_codes) - self.categories.shape[1]:
            self.categories = np.pad(self.categories, ((0, 0), (0, missing)))
        self.categories[row] = 0
        self.categories[row, codes] = list(categories.values())
        self.category[row] = self.category_codes[max(sorted(categories), key=categories.__getitem__, default=None)]
        least = min(MAIN_CATEGORY_WEIGHT, max(categories.values(), default=0))
        self.main_categories[row] = sorted(
            each for each in zip(codes, categories.values(), strict=True) if each[1] >= least
        )
        self.story[row] = hash63(story or article)
        if embedding is not None:
            self.embeddings.put(row, embedding)
        self.revision += 1
        self.changed_at_revision[row] = self.revision

    def remove(self, article: str) -> None:
        row = self.rows.pop(article, None)
        if row is None:
            return
        del self.cards[row], self.texts[row], self.words[row]
        self.main_categories.pop(row, None)
        self.former_categories.pop(row, None)
        self._index_words(row, ())
        self.embeddings.clear(row)
        self.counts.clear(row)
        for column in self._columns().values():
            column[row] = 0
        self._free_rows.append(row)
        self.revision += 1
        self.changed_at_revision[row] = self.revision

    def set_live(self, live: Mask) -> None:
        if not np.array_equal(live, self.live):
            self.live = live.copy()
            self.revision += 1

    def set_popularity(
        self,
        popularity: NDArray[np.float64],
        *,
        social: NDArray[np.float64],
        coverage: NDArray[np.float64] | None = None,
    ) -> None:
        self.coverage = self.coverage if coverage is None else coverage
        self.popularity, self.social, self.max_social = popularity, social, social.max(initial=0)
        self.popularity_revision += 1

    def terms(self, row: int) -> tuple[str, ...]:
        """An article's words, first tags and top category: headlines alone often share just one word, by chance."""
        if row not in self.cards:
            return ()
        labels = (*self.cards[row].tags[:MAX_TAGS], self.category_codes.names[self.category[row]])
        return tuple(dict.fromkeys((*self.words[row], *(sys.intern(label.casefold()) for label in labels if label))))

    def set_embargoed(self, embargoed: Mask) -> None:
        if not np.array_equal(embargoed, self.embargoed):
            self.embargoed = embargoed.copy()
            self.revision += 1

    def section_shares(self) -> NDArray[np.float64]:
        """Each section's share of all the articles, by section code."""
        if self._section_shares[0] != self.revision:
            counts = np.bincount(self.section, minlength=len(self.section_codes))
            self._section_shares = self.revision, counts / (len(self.rows) or 1)
        return self._section_shares[1]

    def word_weights(self, buckets: NDArray[np.int32]) -> NDArray[np.float32]:
        """Rows of `word_buckets` as unit vectors in which rare words weigh more."""
        weights = np.log((len(self.rows) + 1) / np.maximum(self._word_frequency.take(buckets), 1)) * (buckets != NONE)
        return np.asarray(weights / np.sqrt(np.vecdot(weights, weights) + 1e-9)[:, None])

    def _index_words(self, row: int, words: tuple[str, ...]) -> None:
        self._word_frequency[self.word_buckets[row]] -= 1
        buckets = [1 + crc32(word.encode()) % (WORD_BUCKETS - 1) for word in words]
        self.word_buckets[row] = buckets + [NONE] * (MAX_WORDS - len(buckets))
        self._word_frequency[self.word_buckets[row]] += 1

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in _COLUMNS}

    def _allocate_row(self) -> int:
        if not self._free_rows:
            size = len(self.live)
            larger = size + max(size // 4, 64)
            for name, column in self._columns().items():
                setattr(self, name, padded(column, larger))
            self.counts.counts = padded(self.counts.counts, larger)
            self.embeddings.grow(larger)
            self._free_rows = list(reversed(range(size, larger)))
        return self._free_rows.pop()


_COLUMNS = (
    *("live", "key", "changed_at_revision", "published", "section", "source", "story", "category", "categories"),
    *("word_buckets", "popularity", "social", "coverage", "embargoed", "origin"),
)
