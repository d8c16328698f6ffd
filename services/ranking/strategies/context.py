"""Everything that a strategy may read while it ranks one request."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Mask, Rows, Vectors
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog
from services.ranking.catalog.live_articles import LiveArticles
from services.ranking.catalog.subjects import SubjectIndex
from services.ranking.model.ranking_model import RankingModel
from services.ranking.readers.reader import ReaderFeatures
from services.ranking.tree.interests import InterestCache, InterestNode


@dataclass
class RankingContext:
    """One reader's request at one moment. `Ranker.context` makes it."""

    catalog: Catalog
    live_articles: LiveArticles
    interest_cache: InterestCache
    subjects: SubjectIndex
    model: RankingModel
    reader_features: ReaderFeatures
    now: float
    alpha: float
    boosts: Scores | None = None
    """An editor's factor for each catalog row, for a strategy that `applies_boosts`."""
    article: int | None = None
    """The row of the article on whose page the list will stand."""
    similarities: list[float] = field(default_factory=list)
    """For a strategy that `needs_article`: how similar to that article each of the archive's matches is."""
    is_chart: bool = False
    """See `Strategy.chart`."""

    @cached_property
    def unread(self) -> Mask:
        """The live rows that the reader has not muted, and of whose story they have read or disliked no report."""
        return self._unmuted_except(self.reader_features.read_or_disliked)

    @cached_property
    def not_rejected(self) -> Mask:
        """What a chart may list: the live rows that the reader has not muted, and whose story they did not dislike."""
        features = self.reader_features
        return self._unmuted_except(self.catalog.index.with_other_reports(features.rows[features.dismissed > 0]))

    @cached_property
    def window(self) -> float:
        """The seconds over which `readers` are counted. Assign to it to choose them."""
        return self.catalog.recent_reads.default_window(self.catalog.index)

    @property
    def readers(self) -> Rows:
        """How many people read each catalog row within `window`."""
        return self.catalog.recent_reads.readers(self.window, self.catalog.index)

    @cached_property
    def personal(self) -> NDArray[np.floating]:
        """Each live article's match with the reader's categories. Assign to it to use the scores that Solr gave."""
        return self.reader_features.categories @ self.live_articles.categories

    @cached_property
    def liked_vectors(self) -> Vectors:
        """These are not cached with the reader's features, since they are a hundred times the size of the rest."""
        return self.catalog.embeddings.centred(self.reader_features.liked_rows)

    @property
    def interests(self) -> list[InterestNode]:
        return self.interest_cache.of(self.reader_features, self.now)

    def without_liked(self, eligible: Mask) -> Mask:
        """For the strategies that rank by similarity, which would otherwise lead with the articles that were liked."""
        if len(liked := self.reader_features.liked_unread):
            eligible = eligible.copy()
            eligible[liked] = False
        return eligible

    def _unmuted_except(self, rows: Rows) -> Mask:
        mask = self.live_articles.mask.copy()
        mask[rows] = False
        if mutes := self.reader_features.reader.mutes:
            mask[self.subjects.rows(mutes)] = False
        return mask
