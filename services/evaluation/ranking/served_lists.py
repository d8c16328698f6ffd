"""The lists that each strategy would have served, out of all live articles, at a reader's first visit in the test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import fmean

import numpy as np

from services.common.text.hashing import hash63
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import diversity
from services.ranking.ranker import recommend
from services.ranking.strategies import StrategyName
from services.ranking.strategies.context import RankingContext

MAX_READERS = 1_000


class ServedLists:
    def __init__(self, log: ClickLog, tests: Sequence[Impression]) -> None:
        self._log = log
        reads: defaultdict[str, set[str]] = defaultdict(set)
        for impression in tests:
            reads[impression.reader].update(compress(impression.articles, impression.clicked))
        self._later_reads = {reader: reads[reader] for reader in sorted(reads, key=hash63)[:MAX_READERS]}
        self._live: set[int] = set()
        self._served: defaultdict[str, set[int]] = defaultdict(set)
        self._values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def visit(self, impression: Impression, strategies: Mapping[str, tuple[StrategyName, RankingContext]]) -> None:
        if (later := self._later_reads.pop(impression.reader, None)) is None:
            return
        # TRECOM's test: a recommendation is a hit if the reader goes on to read in its section and category.
        wanted = set(map(self._kind, later))
        self._live.update(strategies["latest"][1].live_articles.rows.tolist())
        for name, (strategy, context) in strategies.items():
            if rows := [pick.row for pick in recommend(strategy, context)]:
                kinds = [self._kind(context.catalog.cards[row].id) for row in rows]
                self._served[name].update(rows)
                values = self._values[name]
                values["diversity"].append(diversity(context.catalog.embeddings.vectors[np.array(rows)]))
                values["category_precision"].append(fmean(kind in wanted for kind in kinds))
                values["category_recall"].append(len(wanted.intersection(kinds)) / len(wanted))

    def measures(self, name: str) -> dict[str, float]:
        names = ("diversity", "category_precision", "category_recall")
        means = {measure: fmean(self._values[name][measure] or [0]) for measure in names}
        return means | {"coverage": len(self._served[name]) / len(self._live)}

    def _kind(self, article: str) -> tuple[str | None, str | None]:
        card, categories, *_ = self._log.articles[article]
        return card.section, max(categories, key=categories.__getitem__, default=None)
