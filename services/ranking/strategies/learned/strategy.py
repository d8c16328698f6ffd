"""Scores a few hundred candidates with the click model, then reranks them for freshness, follows and variety."""

import numpy as np

from services.common.clock import DAY, HOUR
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.model.features import Features, features
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, Strategy
from services.ranking.strategies.learned.candidates import exploration_candidates, retrieve
from services.ranking.strategies.learned.reranking import diversify

# The model learns only from what was shown, so these adjustments are applied on top of its score.
FOLLOW_BONUS = 1.5
INTEREST_BONUS = 1.5  # for a category that is all of the profile; a broad profile gives each category less
CORRECTION_BONUS = 3.0  # offsets the similarity to earlier reads that the reader's typed weights have overridden
NOVELTY_BONUS = 0.5  # halves each hour, by when there are clicks to go on
STALE_PENALTY = 0.3  # for each day behind the newest article
IGNORED_PENALTY = 0.7  # for each showing after the second, so that a reload does not change the page


class LearnedStrategy(Strategy):
    always_edited = True
    applies_boosts = True

    _first_exploratory: int
    _features: Features

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        """Those that the retrievers find, and then some for exploration."""
        context, story = self.context, self.context.catalog.story
        eligible, wanted = context.without_liked(eligible), limit
        while True:
            rows = retrieve(context, eligible, wanted)
            self._first_exploratory = len(rows)
            if len(stories := set(story.take(rows).tolist())) >= limit:
                drawn = exploration_candidates(context, eligible, limit).tolist()
                exploratory = [row for row in drawn if story.item(row) not in stories]
                return np.concatenate([rows, np.array(exploratory, np.intp)])
            if len(rows) == np.count_nonzero(eligible):
                return rows
            wanted *= 4

    def score(self, rows: Rows) -> Scores:
        context = self.context
        self._features = features(context.reader_features, rows, context.now, context.liked_vectors)
        return context.model.score(self._features.values)

    def rerank(self, rows: Rows, scores: Scores, limit: int) -> list[Choice]:
        catalog, vectors, scores = self.context.catalog, self._features.vectors, scores + self._adjustments(rows)
        chosen = diversify(catalog, rows, scores, vectors, limit, first_exploratory=self._first_exploratory)
        odds = np.exp(scores[chosen] - scores.max()).tolist()
        return [
            Choice(row := rows.item(place), score, self._reason_at(row, place))
            for place, score in zip(chosen, odds, strict=True)
        ]

    def _adjustments(self, rows: Rows) -> Scores:
        context, published = self.context, self.context.catalog.published
        days_behind = np.minimum((published[context.live_articles.rows[0]] - published[rows]) / DAY, 5)
        times_ignored = np.maximum(np.expm1(self._features["times_shown"]) - 2, 0)
        change = -STALE_PENALTY * days_behind - IGNORED_PENALTY * times_ignored
        change += INTEREST_BONUS * self._features["category"] ** 2
        change += NOVELTY_BONUS * np.exp2(np.minimum(published[rows] - context.now, 0) / HOUR)
        if context.reader_features.reader.correction:
            categories = context.catalog.categories.take(rows, axis=0)
            change += CORRECTION_BONUS * (categories @ context.reader_features.correction)
        if follows := context.reader_features.reader.follows:
            change += FOLLOW_BONUS * np.isin(rows, context.subjects.rows(follows))
        if context.boosts is not None:
            change += np.log(np.maximum(context.boosts[rows], 1e-9))
        return np.asarray(change)

    def _reason_at(self, row: int, place: int) -> str:
        context, reader_features = self.context, self.context.reader_features
        for subject in reader_features.reader.follows:
            if row in context.subjects.covered_by(subject):
                return reasons.followed(subject)
        if place >= self._first_exploratory:
            return reasons.EXPLORING
        if similar := reasons.resembles(reader_features, row, self._features.cosines[place]):
            return similar
        by_interest = self._features["category"][place] >= self._features["talk"][place]
        interest = reasons.interest(reader_features, row) if by_interest else None
        return interest or reasons.popular(context.catalog, row) or self.reason(row)
