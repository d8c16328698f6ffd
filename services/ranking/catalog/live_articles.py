"""The live articles in one fixed order, laid out so that scoring all of them is a single pass."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.common.clock import DAY
from services.ranking.arrays import Mask, Rows, sorted_by, top_k
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog


class LiveArticles:
    """Valid for one revision of the catalog. Newest first, which is also how every strategy breaks a tie."""

    def __init__(self, catalog: Catalog, live: Mask, earlier: "LiveArticles | None" = None) -> None:
        self._catalog = catalog
        self._popularity = -1, np.zeros(0)
        self._most_popular: Rows | None = None
        self._activity = (-1, -1), np.zeros(0)
        self._most_active: dict[int | None, Rows] = {}
        self._others: dict[int, list[int]] = {}
        self.revision = catalog.revision
        self.mask = live
        kept = earlier.rows[live.take(earlier.rows)] if earlier else np.zeros(0, np.intp)
        added = live.copy()
        added[kept] = False
        # Complex numbers sort by their real part, and then by the other.
        self.rows: Rows = sorted_by(np.concatenate([kept, added.nonzero()[0]]), 1j * catalog.key - catalog.published)

    @property
    def popularity(self) -> Scores:
        if self._popularity[0] != self._catalog.popularity_revision:
            self._popularity = self._catalog.popularity_revision, self._catalog.popularity.take(self.rows)
            self._most_popular = None
        return self._popularity[1]

    @property
    def most_popular(self) -> Rows:
        """The places in `rows` of the 300 most popular articles."""
        popularity = self.popularity
        if self._most_popular is None:
            self._most_popular = top_k(popularity, 300)
        return self._most_popular

    def other_reports(self, row: int) -> list[int]:
        """The rest of a row's story, newest first."""
        if (others := self._others.get(row)) is None:
            reports = self._catalog.index.reports(row).tolist()
            others = [other for other in reports if other != row and self.mask.item(other)]
            others = self._others[row] = sorted(others, key=self.place.item)
        return others

    @cached_property
    def place(self) -> Rows:
        """Each live catalog row's place in `rows`."""
        place = np.zeros(len(self._catalog.live), np.intp)
        place[self.rows] = np.arange(len(self.rows))
        return place

    @cached_property
    def categories(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self._catalog.categories.take(self.rows, axis=0).T)

    @cached_property
    def sketches(self) -> NDArray[np.uint64]:
        return np.ascontiguousarray(self._catalog.embeddings.sketches.take(self.rows, axis=0).T)

    @cached_property
    def newest_per_group(self) -> Rows:
        """The newest article of each source and of each category, newest first."""
        count, firsts = len(self.rows), []
        for codes in (self._catalog.source, self._catalog.category):
            first = np.full(codes.max(initial=0) + 1, count)
            np.minimum.at(first, codes.take(self.rows), np.arange(count))
            firsts.append(first[first < count])
        return self.rows.take(np.unique(np.concatenate(firsts)))

    def activity(self, now: float) -> Scores:
        """A cheap guess, the same for every reader, at how much each article is about to be read."""
        catalog = self._catalog
        if self._activity[0] != (revisions := (catalog.counts.revision, catalog.popularity_revision)):
            activity = catalog.counts.activity(catalog.present(now)).take(self.rows)
            self._activity, self._most_active = (revisions, activity + self._freshness + self.popularity), {}
        return self._activity[1]

    def most_active(self, now: float, category: int | None = None) -> Rows:
        """The first rows by `activity`, of one category or of all."""
        activity = self.activity(now)
        if category not in self._most_active:
            if category is None:
                places = top_k(activity, 200)
            else:
                places = (self._top_categories == category).nonzero()[0]
                places = places.take(top_k(activity.take(places), 50))
            self._most_active[category] = self.rows.take(places)
        return self._most_active[category]

    @cached_property
    def days_behind(self) -> Scores:
        """How much older each article is than the newest, up to five days."""
        published = self._catalog.published.take(self.rows)
        return np.asarray(np.minimum((published[:1] - published) / DAY, 5))

    @cached_property
    def stale_bits(self) -> NDArray[np.int16]:
        """Added to the distances between `sketches`, so that a day counts about as much as it does in a score."""
        return (self.days_behind * 3 * len(self.sketches)).astype(np.int16)

    @cached_property
    def _top_categories(self) -> NDArray[np.int16]:
        return self._catalog.category.take(self.rows).astype(np.int16)

    @cached_property
    def _freshness(self) -> Scores:
        """A tenth of a read for the newest article, which decides the order where there are no reads."""
        return 0.1 / (1 + 4 * self.days_behind)
