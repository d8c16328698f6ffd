"""This replica's cache of the articles that the other services publish, kept in a catalog for ranking."""

import asyncio
import time
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from services.common import clock
from services.common.contracts.articles import CardFields
from services.common.contracts.topics import (
    CardChange,
    ClassificationChange,
    CountsChange,
    EditorialChange,
    PopularityChange,
    ReadTimesChange,
)
from services.common.settings import Settings
from services.common.text.embedding import unpack_embedding
from services.hybrid.cache import liveness
from services.hybrid.cache.filter_index import FilterIndex
from services.hybrid.cache.popularity_scores import PopularityScores
from services.hybrid.editorial.rules import EditorialRules
from services.hybrid.settings import HybridSettings
from services.ranking.arrays import Mask, padded
from services.ranking.catalog.catalog import Card, Catalog
from services.ranking.catalog.recent_reads import READ
from services.ranking.ranker import Ranker
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.strategies.context import RankingContext
from services.ranking.tree.similarity_tree import SimilarityTree

T = TypeVar("T")

_LISTING_FIELDS = set(CardFields.model_fields)
_WINDOW = np.dtype([("known", np.bool_), ("opens", np.float64), ("closes", np.float64), ("live_until", np.float64)])
_MAX_EARLY = 20_000
_INSERTING_SECONDS = 0.002
# Laying out a tree of this many leaves takes about 3 ms. A larger one is laid out in a thread.
_MAX_INLINE_LEAVES = 5_000


class ArticleCache:
    def __init__(self, settings: HybridSettings, common: Settings) -> None:
        self.catalog = Catalog()
        self.ranker = Ranker(self.catalog, SimilarityTree(self.catalog, max_inline_leaves=_MAX_INLINE_LEAVES))
        self.popularity = PopularityScores(self.catalog, common)
        self.filter_index = FilterIndex()
        self.editorial = EditorialRules(self.filter_index)
        self.listings = self.filter_index.listings
        """What a list shows of each catalog row."""
        self.max_age = settings.max_age_days * clock.DAY
        self._settings = settings
        self._windows = np.zeros(0, _WINDOW)
        # Topics are mirrored independently, so these changes may arrive before their article's card or after its
        # eviction.
        self._early_classifications = LRUCache[str, ClassificationChange](_MAX_EARLY)
        self._early_popularity = LRUCache[str, PopularityChange](_MAX_EARLY)
        self._early_counts = LRUCache[str, CountsChange](_MAX_EARLY)
        self._popularity: dict[str, PopularityChange] = {}

    def apply_cards(self, changes: list[CardChange]) -> None:
        for change in changes:
            if change.deleted:
                self._remove(change.id)
            else:
                self._put(change)
        arrived = [change.id for change in changes if not change.deleted]
        if scores := _pop_all(self._early_popularity, arrived):
            self.apply_popularity(scores)
        if counts := _pop_all(self._early_counts, arrived):
            self.apply_counts(counts)
        # Last, because it ends with a refresh.
        self.apply_classifications(_pop_all(self._early_classifications, arrived))

    def apply_classifications(self, changes: list[ClassificationChange]) -> None:
        for change in changes:
            if change.deleted:
                self._early_classifications.pop(change.id, None)
            elif (row := self.catalog.rows.get(change.id)) is None:
                self._early_classifications[change.id] = change
            else:
                embedding = unpack_embedding(change.embedding)
                self.catalog.classify(
                    change.id,
                    categories=change.categories,
                    story=change.story,
                    embedding=embedding,
                    former=change.former_categories,
                )
                self.filter_index.put(row, classified(self.listings[row], change))
        # An article's category or story may be a blocked one.
        self.refresh()

    def apply_popularity(self, changes: list[PopularityChange]) -> None:
        for change in changes:
            if (row := self.catalog.rows.get(change.id)) is None:
                self._early_popularity[change.id] = change
            else:
                self._popularity[change.id] = change
                self.popularity.set(row, change)
        self.popularity.refresh()

    def apply_counts(self, changes: list[CountsChange]) -> None:
        for change in changes:
            if (row := self.catalog.rows.get(change.id)) is None:
                self._early_counts[change.id] = change
            else:
                self.catalog.counts.replace(row, np.array(change.counts), change.at)
        self.popularity.refresh()

    def apply_read_times(self, changes: list[ReadTimesChange]) -> None:
        for change in changes:
            self.catalog.recent_reads.replace_slice(change.start, np.frombuffer(change.reads, READ))

    def apply_editorial(self, changes: list[EditorialChange]) -> None:
        self.editorial.apply(changes)
        self.refresh()

    def ranking_context(
        self, reader_features: ReaderFeatures, *, alpha: float | None = None, include_older: bool = False
    ) -> RankingContext:
        """With `include_older`, every visible article in the cache counts as live, as for a weekly digest."""
        alpha, live = self._settings.alpha if alpha is None else alpha, self.visible() if include_older else None
        return self.ranker.context(reader_features, clock.now(), alpha=alpha, live=live)

    def visible(self) -> Mask:
        """The rows that are neither under embargo, nor expired, nor blocked everywhere."""
        now, windows = clock.now(), self._windows
        in_time = (windows["opens"] <= now) & (now < windows["closes"])
        return np.asarray(windows["known"] & in_time & ~self.filter_index.mask(self.editorial.blocked))

    def refresh(self) -> None:
        """Recompute which articles are live, and evict those that are too old to matter."""
        now, windows, published, max_age = clock.now(), self._windows, self.catalog.published, self.max_age
        self.editorial.refresh()
        visible = self.visible()
        live = liveness.fresh(published, visible, max_age=max_age, at_least=self._settings.min_live)
        live = live | (visible & (now < windows["live_until"]))
        self.catalog.set_live(live)
        self.catalog.set_embargoed(windows["known"] & (now < windows["opens"]))
        released = windows["known"] & (windows["opens"] <= now)
        for row in np.flatnonzero(liveness.evictable(published, released, max_age=max_age) & ~live).tolist():
            self._remove(self.catalog.cards[row].id)
        self.popularity.refresh()

    async def refresh_periodically(self) -> None:
        """Embargoes lift and articles expire with no change to announce it."""
        while True:
            await asyncio.sleep(0.5)
            self.refresh()

    async def maintain_tree(self) -> None:
        """Insert new articles into the similarity tree a few at a time, so that requests are served in between."""
        tree, lay_out_at = self.ranker.tree, 0.0
        while True:
            pause_at = time.monotonic() + _INSERTING_SECONDS
            while not (complete := tree.catch_up(1)) and time.monotonic() < pause_at:
                pass
            if complete or time.monotonic() > lay_out_at:
                await tree.lay_out(asyncio.to_thread)
                lay_out_at = time.monotonic() + 1
            await asyncio.sleep(0.2 if complete else 0.001)

    def _put(self, change: CardChange) -> None:
        row = self.catalog.put(card_of(change))
        if len(self._windows) < len(self.catalog.live):
            self._windows = padded(self._windows, len(self.catalog.live))
            self.filter_index.grow(len(self.catalog.live))
        self._windows[row] = True, change.embargo_until or 0, change.expires_at or np.inf, change.live_until or 0
        listing = self.listings.get(row) or {"id": change.id, "categories": {}, "story": change.id}
        self.filter_index.put(row, listing | listing_of(change))

    def _remove(self, article: str) -> None:
        if (row := self.catalog.rows.get(article)) is not None:
            self.catalog.remove(article)
            self.popularity.set(row, None)
            self.filter_index.remove(row)
            self._windows["known"][row] = False
            # If the article is posted again it is classified again, but its score is not sent again.
            if score := self._popularity.pop(article, None):
                self._early_popularity[article] = score


def card_of(change: CardChange) -> Card:
    return Card(
        id=change.id,
        title=change.title,
        published_at=change.published_at,
        summary=change.summary,
        source=change.source,
        section=change.section,
        tags=tuple(change.tags),
        language=change.language,
        feeds=tuple(change.feeds),
    )


def listing_of(change: CardChange) -> dict[str, Any]:
    return change.model_dump(include=_LISTING_FIELDS) | {"published_at": clock.iso(change.published_at)}


def classified(listing: dict[str, Any], change: ClassificationChange) -> dict[str, Any]:
    listing = listing | {"categories": change.categories, "story": change.story}
    # Nearly always empty, and then left out of replies.
    if change.former_categories or "former_categories" in listing:
        listing["former_categories"] = change.former_categories
    return listing


def _pop_all(early: LRUCache[str, T], articles: list[str]) -> list[T]:
    return [early.pop(article) for article in articles if article in early]
