"""The strategies that are one formula over every live article: Gopidi's three, and the newest first."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from services.ranking import reasons
from services.ranking.arrays import Mask, Rows
from services.ranking.blend import Scores, blend
from services.ranking.strategies.base import Ask, Choice, descending, one_a_story
from services.ranking.tally import DAY


class Formula(ABC):
    @abstractmethod
    def of_shelf(self, ask: Ask) -> Scores: ...

    def reason(self, ask: Ask, row: int) -> str | None:
        return None

    def choose(self, ask: Ask, eligible: Mask, limit: int) -> list[Choice]:
        ranked = descending(ask, self.of_shelf(ask), eligible, 3 * limit)
        return one_a_story(ask.catalog, ranked, limit, partial(self.explained, ask))

    def score(self, ask: Ask, rows: Rows) -> Scores:
        return self.of_shelf(ask)[ask.shelf.place[rows]]

    def explained(self, ask: Ask, row: int) -> str:
        return self.reason(ask, row) or reasons.recent(ask.catalog, row)


class Latest(Formula):
    def of_shelf(self, ask: Ask) -> Scores:
        published = ask.catalog.published.take(ask.shelf.rows)
        return np.asarray(1 / (1 + (published[:1] - published) / DAY))


class Popular(Formula):
    def of_shelf(self, ask: Ask) -> Scores:
        return ask.shelf.popularity

    def reason(self, ask: Ask, row: int) -> str | None:
        return reasons.popular(ask.catalog, row)


class Personal(Formula):
    def of_shelf(self, ask: Ask) -> Scores:
        return ask.personal.astype(np.float64)

    def reason(self, ask: Ask, row: int) -> str | None:
        return reasons.interest(ask.taste, row)


class Hybrid(Formula):
    def of_shelf(self, ask: Ask) -> Scores:
        return blend(ask.shelf.popularity, ask.personal, alpha=ask.alpha)

    def reason(self, ask: Ask, row: int) -> str | None:
        popular = reasons.popular(ask.catalog, row) if ask.alpha > 0 else None
        interest = reasons.interest(ask.taste, row) if ask.alpha < 1 else None
        if popular and interest:
            return f"{interest}, and {popular[0].lower()}{popular[1:]}"
        return popular or interest
