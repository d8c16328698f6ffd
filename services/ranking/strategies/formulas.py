"""The strategies that are one formula over every live article: Gopidi's three, and the newest first."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from services.common.clock import DAY
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores, blend
from services.ranking.strategies import reasons
from services.ranking.strategies.base import Choice, RankingContext, descending, one_a_story


class Formula(ABC):
    @abstractmethod
    def score_all(self, context: RankingContext) -> Scores: ...

    def reason(self, context: RankingContext, row: int) -> str | None:
        return None

    def choose(self, context: RankingContext, eligible: Mask, limit: int) -> list[Choice]:
        ranked = descending(context, self.score_all(context), eligible, 3 * limit)
        return one_a_story(context.catalog, ranked, limit, partial(self.explained, context))

    def score(self, context: RankingContext, rows: Rows) -> Scores:
        return self.score_all(context)[context.live_articles.place[rows]]

    def explained(self, context: RankingContext, row: int) -> str:
        return self.reason(context, row) or reasons.recent(context.catalog, row)


class Latest(Formula):
    def score_all(self, context: RankingContext) -> Scores:
        published = context.catalog.published.take(context.live_articles.rows)
        return np.asarray(1 / (1 + (published[:1] - published) / DAY))


class Popular(Formula):
    def score_all(self, context: RankingContext) -> Scores:
        return context.live_articles.popularity

    def reason(self, context: RankingContext, row: int) -> str | None:
        return reasons.popular(context.catalog, row)


class Personal(Formula):
    def score_all(self, context: RankingContext) -> Scores:
        return context.personal.astype(np.float64)

    def reason(self, context: RankingContext, row: int) -> str | None:
        return reasons.interest(context.reader_features, row)


class Hybrid(Formula):
    def score_all(self, context: RankingContext) -> Scores:
        return blend(context.live_articles.popularity, context.personal, alpha=context.alpha)

    def reason(self, context: RankingContext, row: int) -> str | None:
        popular = reasons.popular(context.catalog, row) if context.alpha > 0 else None
        interest = reasons.interest(context.reader_features, row) if context.alpha < 1 else None
        if popular and interest:
            return f"{interest}, and {popular[0].lower()}{popular[1:]}"
        return popular or interest
