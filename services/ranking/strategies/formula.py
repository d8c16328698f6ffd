"""The base of the strategies that score every live article by one formula."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

from services.ranking.arrays import Mask, Rows, top_k
from services.ranking.blend import Scores
from services.ranking.strategies.base import Strategy, first_of_each_story


class FormulaStrategy(Strategy):
    @abstractmethod
    def formula(self) -> Scores:
        """A score for each live article, in their order."""

    @cached_property
    def all_scores(self) -> Scores:
        return self.formula()

    def candidates(self, eligible: Mask, limit: int) -> Rows:
        return first_of_each_story(self.context.catalog, self.descending(eligible, 3 * limit), limit)

    def score(self, rows: Rows) -> Scores:
        return self.all_scores.take(self.context.live_articles.place.take(rows))

    def descending(self, eligible: Mask, batch: int) -> Iterator[int]:
        """The eligible rows, the highest score first. It sorts a batch at a time, and no more than is read."""
        rows, scores, done = self.context.live_articles.rows, self.all_scores, 0
        # Nearly all rows are eligible for most lists, so the first batch is picked without filtering.
        # It grows with the catalog, in which a story has more reports to be skipped.
        for row in rows.take(top_k(scores, max(batch, len(rows) // 200))).tolist():
            if eligible.item(row):
                done += 1
                yield row
        allowed = eligible.take(rows).nonzero()[0]
        rows, scores = rows.take(allowed), scores.take(allowed)
        while done < len(rows):
            yield from rows.take(top_k(scores, done + batch)[done:]).tolist()
            done, batch = done + batch, 4 * batch
