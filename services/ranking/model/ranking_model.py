"""The learned ranker's two models. Each is a weighted sum of the features, corrected by one small hidden layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking.blend import Scores
from services.ranking.model.features import FEATURE_NAMES, Matrix

# For a site with no clicks yet. A score is a log of odds: adding 0.7 makes an article twice as likely to be read.
INITIAL_CLICK_WEIGHTS = {
    "category": 1.0,
    "section": 0.2,
    "source": 0.2,
    "like_all": 2.0,
    "like_closest": 1.0,
    "like_top3": 1.0,
    "like_visit": 0.3,
    "like_disliked": -2.0,
    "shared_words": 0.5,
    "reads_1h": 0.1,
    "click_rate_1h": 0.3,
    "click_rate_6h": 0.3,
    "click_rate_48h": 0.5,
    "age": -0.1,
    "talk": 1.5,
    "already_read": -1.0,
}
INITIAL_RETRIEVAL_WEIGHTS = {"read_share_0.25h": 1.1, "read_share_1h": 1.1, "exposure_share_0.25h": 0.3}
# The final score is this share of the retrieval model's, and the rest is the click model's.
RETRIEVAL_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Network:
    direct: NDArray[np.float32]
    hidden: Matrix
    bias: NDArray[np.float32]
    output: NDArray[np.float32]

    @classmethod
    def linear(cls, weights: Mapping[str, float]) -> Self:
        direct, none = np.array([weights.get(name, 0) for name in FEATURE_NAMES], np.float32), np.zeros(0, np.float32)
        return cls(direct, none.reshape(len(direct), 0), none, none)

    def score(self, values: Matrix) -> Scores:
        scores = values @ self.direct
        if len(self.output):
            scores += np.tanh(values @ self.hidden + self.bias) @ self.output
        return scores.astype(np.float64)


class RankingModel(NamedTuple):
    click: Network
    """Which of the articles that are shown to a reader they open."""
    retrieval: Network
    """Added to `click`, it gives which of all the live articles they open."""

    def score(self, values: Matrix) -> Scores:
        return self.click.score(values) + RETRIEVAL_SHARE * self.retrieval.score(values)

    def as_data(self) -> dict[str, Any]:
        return {name: [each.tolist() for each in vars(network).values()] for name, network in self._asdict().items()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(*(Network(*(np.array(each, np.float32) for each in data[name])) for name in cls._fields))


UNTRAINED_MODEL = RankingModel(Network.linear(INITIAL_CLICK_WEIGHTS), Network.linear(INITIAL_RETRIEVAL_WEIGHTS))
