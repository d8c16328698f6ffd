"""The lists that each strategy would have served, out of all live articles, at the moments of the test's lists."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import fmean

import numpy as np

from services.common.clock import DAY, HOUR
from services.common.text.hashing import hash63
from services.ranking.arrays import top_k
from services.ranking.catalog.decayed_counts import HALF_LIVES, READS
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import diversity, interval, recall
from services.ranking.ranker import recommend
from services.ranking.strategies import StrategyName
from services.ranking.strategies.context import RankingContext

MAX_READERS = 1_000
MAX_RECALL_LISTS = 3_000
LIST_LENGTH = 10
MOST_READ_WINDOWS = (0.25 * HOUR, 0.5 * HOUR, HOUR, 2 * HOUR, 6 * HOUR, DAY)


class ServedLists:
    def __init__(self, log: ClickLog, tests: Sequence[Impression]) -> None:
        self._log = log
        reads: defaultdict[str, set[str]] = defaultdict(set)
        for impression in tests:
            reads[impression.reader].update(compress(impression.articles, impression.clicked))
        self._later_reads = {reader: reads[reader] for reader in sorted(reads, key=hash63)[:MAX_READERS]}
        self._sample = {id(each): each for each in tests[:: math.ceil(len(tests) / MAX_RECALL_LISTS)]}
        self._most_read: defaultdict[str, list[float]] = defaultdict(list)
        self._live: set[int] = set()
        self._served: defaultdict[str, set[int]] = defaultdict(set)
        self._values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def wants(self, impression: Impression) -> bool:
        """Recall is measured on an even sample of the lists, and the rest at each reader's first."""
        return id(impression) in self._sample or impression.reader in self._later_reads

    def visit(self, impression: Impression, strategies: Mapping[str, tuple[StrategyName, RankingContext]]) -> None:
        context = strategies["latest"][1]
        cards = context.catalog.cards
        served = {name: [pick.row for pick in recommend(*each, limit=LIST_LENGTH)] for name, each in strategies.items()}
        if id(impression) in self._sample:
            for name, rows in served.items():
                self._values[name]["served_recall"].append(recall(impression, (cards[row].id for row in rows)))
            for name, rows in most_read_lists(context).items():
                self._most_read[name].append(recall(impression, (cards[row].id for row in rows)))
        if (later := self._later_reads.pop(impression.reader, None)) is None:
            return
        # TRECOM's test: a recommendation is a hit if the reader goes on to read in its section and category.
        wanted = set(map(self._kind, later))
        self._live.update(context.live_articles.rows.tolist())
        for name, rows in served.items():
            if rows:
                kinds = [self._kind(cards[row].id) for row in rows]
                self._served[name].update(rows)
                values = self._values[name]
                values["diversity"].append(diversity(context.catalog.embeddings.vectors[np.array(rows)]))
                values["category_precision"].append(fmean(kind in wanted for kind in kinds))
                values["category_recall"].append(len(wanted.intersection(kinds)) / len(wanted))

    def measures(self, name: str) -> dict[str, float]:
        names = ("served_recall", "diversity", "category_precision", "category_recall")
        means = {measure: fmean(self._values[name][measure] or [0]) for measure in names}
        return means | {"coverage": len(self._served[name]) / (len(self._live) or 1)}

    def recall_interval(self, name: str) -> tuple[float, float]:
        readers = np.unique([each.reader for each in self._sample.values()], return_inverse=True)[1]
        return interval(np.array(self._values[name]["served_recall"]), readers)

    def most_read_variants(self) -> dict[str, float]:
        """The served recall of each of `most_read_lists`."""
        return {name: fmean(recalls) for name, recalls in self._most_read.items()}

    def _kind(self, article: str) -> tuple[str | None, str | None]:
        card, categories, *_ = self._log.articles[article]
        return card.section, max(categories, key=categories.__getitem__, default=None)


def most_read_lists(context: RankingContext) -> dict[str, list[int]]:
    """Other ways to count Most read, the best of which is the list to beat. They leave out what the reader has read."""
    catalog, rows = context.catalog, context.live_articles.rows
    rows = rows[context.unread.take(rows)]
    decayed = catalog.counts.of(rows, catalog.present(context.now))[:, READS].T
    counts = {f"half-life {span / HOUR:g}h": reads for span, reads in zip(HALF_LIVES, decayed, strict=True)}
    for window in MOST_READ_WINDOWS:
        counts[f"window {window / HOUR:g}h"] = catalog.recent_reads.readers(window, catalog.index).take(rows)
    return {name: rows.take(top_k(reads, LIST_LENGTH)).tolist() for name, reads in counts.items()}
