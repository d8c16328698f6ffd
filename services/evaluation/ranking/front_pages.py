"""The lists that each strategy would have served, out of all live articles, at a reader's first visit in the test."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import fmean

import numpy as np

from services.ranking.arrays import hashed
from services.ranking.log import Impression, Log
from services.ranking.metrics import diversity
from services.ranking.ranker import StrategyName, recommend
from services.ranking.strategies.base import Ask

MAX_READERS = 1_000


class FrontPages:
    def __init__(self, log: Log, tests: Sequence[Impression]) -> None:
        self._log = log
        reads: defaultdict[str, set[str]] = defaultdict(set)
        for impression in tests:
            reads[impression.reader].update(compress(impression.articles, impression.clicked))
        self._later_reads = {reader: reads[reader] for reader in sorted(reads, key=hashed)[:MAX_READERS]}
        self._live: set[int] = set()
        self._served: defaultdict[str, set[int]] = defaultdict(set)
        self._values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def visit(self, impression: Impression, contenders: Mapping[str, tuple[StrategyName, Ask]]) -> None:
        if (later := self._later_reads.pop(impression.reader, None)) is None:
            return
        # TRECOM's test: a recommendation is a hit if the reader goes on to read in its section and category.
        wanted = set(map(self._kind, later))
        self._live.update(contenders["latest"][1].shelf.rows.tolist())
        for name, (strategy, ask) in contenders.items():
            if rows := [pick.row for pick in recommend(strategy, ask)]:
                kinds = [self._kind(ask.catalog.cards[row].id) for row in rows]
                self._served[name].update(rows)
                values = self._values[name]
                values["diversity"].append(diversity(ask.catalog.embeddings.vectors[np.array(rows)]))
                values["category_precision"].append(fmean(kind in wanted for kind in kinds))
                values["category_recall"].append(len(wanted.intersection(kinds)) / len(wanted))

    def measures(self, name: str) -> dict[str, float]:
        names = ("diversity", "category_precision", "category_recall")
        means = {measure: fmean(self._values[name][measure] or [0]) for measure in names}
        return means | {"coverage": len(self._served[name]) / len(self._live)}

    def _kind(self, article: str) -> tuple[str | None, str | None]:
        card, categories, *_ = self._log.articles[article]
        return card.section, max(categories, key=categories.__getitem__, default=None)
