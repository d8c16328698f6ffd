"""Scores a hundred or so candidates with the trained models, then reranks them to suit the reader."""

from functools import cached_property

import numpy as np

from services.common.clock import HOUR
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores
from services.ranking.model.features import Features, features
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, Strategy
from services.ranking.strategies.context import RankingContext
from services.ranking.strategies.learned.calibration import Calibration
from services.ranking.strategies.learned.candidates import retrieve
from services.ranking.strategies.learned.exploration import Exploration
from services.ranking.strategies.learned.new_interests import NewInterests
from services.ranking.strategies.learned.reranking import Quota, Reranker

# The models learn only from what was shown, so these adjustments are applied on top of their score.
FOLLOW_BONUS = 1.5
CORRECTION_BONUS = 3.0  # offsets the similarity to earlier reads that the reader's typed weights have overridden
SUBJECT_BONUS = 2.0  # times the cosine with the page's own article
NOVELTY_BONUS = 0.5  # halves each hour, by when there are clicks to go on
STALE_PENALTY = 0.7  # for each day behind the newest article
IGNORED_PENALTY = 0.7  # for each showing after the second, so that a reload does not change the page

# The least shares of the places.
FOLLOWED_SHARE = 0.5
NEW_INTEREST_SHARE = 0.05  # for each read
PAGE_SUBJECT_SHARE = 0.2
FRESH_DAYS = 2


class LearnedStrategy(Strategy):
    always_edited = True
    applies_boosts = True
    uses_model = True

    _first_random: int
    _features: Features

    def __init__(self, context: RankingContext) -> None:
        super().__init__(context)
        self._exploration = Exploration(context)
        self._quotas: list[Quota] = []
        self._continues: dict[int, int] = {}
        self._on_page_subject: Mask | None = None

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        """Those that the retrievers find, and then some for exploration."""
        context, story = self.context, self.context.catalog.story
        eligible, wanted = context.without_liked(eligible), limit
        categories = {code: 4 + limit // 5 for code in self._new_interests.categories if code >= 0}
        categories |= self._calibration.candidates_needed(limit)
        while True:
            rows = retrieve(context, eligible, wanted, categories)
            self._first_random = len(rows)
            if len(stories := set(story.take(rows).tolist())) >= limit:
                drawn = self._exploration.random_rows(eligible, 2 + limit // 3).tolist()
                return np.concatenate(
                    [rows, np.array([row for row in drawn if story.item(row) not in stories], np.intp)]
                )
            if len(rows) == np.count_nonzero(eligible):
                return rows
            wanted *= 4

    def score(self, rows: Rows) -> Scores:
        context = self.context
        self._features = features(context.reader_features, rows, context.now, context.liked_vectors)
        return context.model.score(self._features.values)

    def rerank(self, rows: Rows, scores: Scores, limit: int) -> list[Choice]:
        context, first_random = self.context, self._first_random
        scores = self._adjusted(rows, scores)
        boosted = None if context.boosts is None else context.boosts.take(rows) > 1
        reranker = Reranker(context.catalog, rows, self._features.vectors, self._calibration, self._quotas, boosted)
        noise = self._exploration.noise(rows, first_random)
        chosen = reranker.choose(scores, limit, noise=noise, first_random=first_random)
        odds = np.exp(scores[chosen] - scores.max()).tolist()
        return [
            Choice(row := rows.item(place), score, self._reason_at(row, place, explored=place in reranker.explored))
            for place, score in zip(chosen, odds, strict=True)
        ]

    @cached_property
    def _calibration(self) -> Calibration:
        return Calibration.of(self.context.reader_features)

    @cached_property
    def _new_interests(self) -> NewInterests:
        return NewInterests.of(self.context)

    def _adjusted(self, rows: Rows, scores: Scores) -> Scores:
        """It also sets the quotas, in their order of precedence."""
        context, catalog, reader = self.context, self.context.catalog, self.context.reader_features.reader
        published = catalog.published.take(rows)
        days_behind = context.live_articles.days_behind.take(context.live_articles.place.take(rows))
        times_ignored = np.maximum(np.expm1(self._features["times_shown"]) - 2, 0)
        scores = scores - STALE_PENALTY * days_behind - IGNORED_PENALTY * times_ignored
        scores += NOVELTY_BONUS * np.exp2(np.minimum(published - catalog.present(context.now), 0) / HOUR)
        if reader.correction:
            scores += CORRECTION_BONUS * (catalog.categories.take(rows, axis=0) @ context.reader_features.correction)
        if context.boosts is not None:
            scores += np.log(np.maximum(context.boosts.take(rows), 1e-9))
        # An article that the reader keeps passing over has had its chance.
        not_ignored = times_ignored < 0.5
        if reader.follows:
            followed = np.isin(rows, context.subjects.rows(reader.follows))
            scores += FOLLOW_BONUS * followed
            self._quotas.append(Quota(followed & not_ignored & (days_behind < FRESH_DAYS), FOLLOWED_SHARE, 0.5))
        if reads := self._new_interests.reads:
            categories, members = catalog.category.take(rows), np.zeros(len(rows), np.bool_)
            self._continues = self._new_interests.continued_by(categories, self._features.cosines, not_ignored)
            members[list(self._continues)] = True
            self._quotas.append(Quota(members, NEW_INTEREST_SHARE * len(reads), 0.7))
        if context.article is not None:
            cosines = self._features.vectors @ catalog.embeddings.centred(np.array([context.article]))[0]
            scores += SUBJECT_BONUS * cosines
            self._on_page_subject = cosines >= reasons.SAME_SUBJECT_COSINE
            self._quotas.append(Quota(self._on_page_subject & not_ignored, PAGE_SUBJECT_SHARE, 0.7))
        return np.asarray(scores)

    def _reason_at(self, row: int, place: int, *, explored: bool) -> str:
        context, reader_features = self.context, self.context.reader_features
        for subject in reader_features.reader.follows:
            if row in context.subjects.covered_by(subject):
                return reasons.followed(subject)
        if explored:
            return reasons.EXPLORING
        if self._on_page_subject is not None and self._on_page_subject.item(place):
            return reasons.RELATED
        if place in self._continues:
            return reasons.because(reader_features, self._continues[place])
        if similar := reasons.resembles(reader_features, row, self._features.cosines[place]):
            return similar
        by_interest = self._features["category"][place] >= self._features["talk"][place]
        interest = reasons.interest(reader_features, row) if by_interest else None
        return interest or reasons.popular(context.catalog, row) or self.reason(row)
