"""How well scores order a list, as the MIND benchmark measures it. A tie counts as the average of its orders."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Mask, Rows, Vectors
from services.ranking.blend import Scores
from services.ranking.offline.click_log import Impression

Z_95 = 1.96


class ImpressionBatch(NamedTuple):
    """Many lists end to end. Each has a click and an article that was passed over."""

    clicked: Mask
    sizes: Rows

    @classmethod
    def of(cls, impressions: Sequence[Impression]) -> Self:
        clicked = np.array([click for impression in impressions for click in impression.clicked], np.bool_)
        return cls(clicked, np.array([len(impression.clicked) for impression in impressions], np.intp))

    @property
    def starts(self) -> Rows:
        return np.cumsum(self.sizes) - self.sizes

    def spread(self, values: NDArray[np.generic]) -> np.ndarray:
        """One value a list, repeated for each of its articles."""
        return np.repeat(values, self.sizes)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(values, self.starts))


def accuracy(lists: ImpressionBatch, scores: Scores) -> dict[str, Scores]:
    """AUC, MRR and nDCG at 5 and 10, for each list."""
    order = np.lexsort((-scores, lists.spread(np.arange(len(lists.sizes)))))
    rank = np.arange(len(scores)) - lists.spread(lists.starts) + 1
    tie = np.cumsum((rank == 1) | (np.diff(scores[order], prepend=np.inf) != 0)) - 1
    chance = (np.bincount(tie, lists.clicked[order]) / np.bincount(tie))[tie]
    clicks = lists.sums(lists.clicked.astype(np.intp))

    def ndcg(depth: int) -> Scores:
        discount = (rank <= depth) / np.log2(rank + 1)
        return np.asarray(lists.sums(chance * discount) / lists.sums((rank <= lists.spread(clicks)) * discount))

    passed_above = lists.sums(chance * rank) - clicks * (clicks + 1) / 2
    return {
        "auc": 1 - passed_above / (clicks * (lists.sizes - clicks)),
        "mrr": lists.sums(chance / rank) / clicks,
        "ndcg@5": ndcg(5),
        "ndcg@10": ndcg(10),
    }


def recall(impression: Impression, served: Iterable[str]) -> float:
    """The share of an impression's clicks that are among the articles served."""
    clicked = set(compress(impression.articles, impression.clicked))
    return len(clicked.intersection(served)) / len(clicked)


def interval(values: Scores, readers: Rows) -> tuple[float, float]:
    """The mean's 95 % interval. One reader's lists are not independent, so the error is summed by reader."""
    mean, count = values.mean(), len(np.unique(readers))
    by_reader = np.bincount(readers, values - mean)
    margin = Z_95 * np.sqrt((by_reader**2).sum() * count / max(count - 1, 1)) / len(values)
    return float(mean - margin), float(mean + margin)


def diversity(vectors: Vectors) -> float:
    """The mean cosine distance between the articles of one list."""
    pairs = len(vectors) * (len(vectors) - 1)
    cosines = vectors @ vectors.T
    return float(1 - (cosines.sum() - cosines.trace()) / pairs) if pairs else 0.0
