"""The shape of every strategy: it selects candidates, scores them, and reranks them into a list."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from services.ranking.arrays import Mask, Rows, top_k
from services.ranking.blend import Scores
from services.ranking.catalog.catalog import Catalog
from services.ranking.strategies import reasons
from services.ranking.strategies.context import RankingContext


class Choice(NamedTuple):
    row: int
    score: float
    reason: str


class Strategy(ABC):
    """An instance ranks for one request, so a stage may keep its work for the next stage."""

    needs_article: ClassVar[bool] = False
    """It ranks the archive's matches for the page's own article, and not the live articles."""
    scores_in_solr: ClassVar[bool] = False
    """Outside a placement, `context.personal` comes from Solr, as in the paper."""
    always_edited: ClassVar[bool] = False
    """Editors' rules apply outside placements too. The other strategies then stay exactly their published methods."""
    applies_boosts: ClassVar[bool] = False
    """It reads `context.boosts`. For the other strategies, the caller multiplies the final scores."""
    uses_model: ClassVar[bool] = False
    """It ranks with `context.model`, so its lists can take part in a challenger's trial."""
    chart: ClassVar[Literal["always", "if the placement is", "never"]] = "never"
    """When its list is a chart, which keeps what the reader has read or other lists have, and is never padded."""
    counts_readers: ClassVar[bool] = False
    """It ranks by `context.readers`, which its items show. An article that is read need not be live."""

    def __init__(self, context: RankingContext) -> None:
        self.context = context

    def rank(self, eligible: Mask, limit: int) -> list[Choice]:
        """Up to `limit` of the eligible rows, one for each story."""
        rows = self.candidates(eligible, limit)
        return self.rerank(rows, self.score(rows), limit) if len(rows) else []

    @abstractmethod
    def candidates(self, eligible: Mask, limit: int) -> Rows:
        """The eligible rows that are worth scoring. They cover `limit` stories, if that many are eligible."""

    @abstractmethod
    def score(self, rows: Rows) -> Scores:
        """Higher is better. Evaluation calls this alone, on the articles of a logged list."""

    def rerank(self, rows: Rows, scores: Scores, limit: int) -> list[Choice]:
        """By default the highest scores, which suits candidates that each have a story of their own."""
        places = top_k(scores, limit)
        chosen = zip(rows.take(places).tolist(), scores.take(places).tolist(), strict=True)
        return [Choice(row, score, self.reason(row)) for row, score in chosen]

    def reason(self, row: int) -> str:
        return reasons.recent(self.context.catalog, row)


def first_of_each_story(catalog: Catalog, rows: Iterable[int], limit: int) -> Rows:
    """It reads no further into `rows` than it has to."""
    stories: dict[int, int] = {}
    for row in rows:
        stories.setdefault(catalog.story.item(row), row)
        if len(stories) == limit:
            break
    return np.fromiter(stories.values(), np.intp)
