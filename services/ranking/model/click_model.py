"""The learned ranker's model: a weighted sum of the features, corrected by one small hidden layer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking.model.features import FEATURE_NAMES, Matrix

# For a site with no clicks yet. A score is a log of odds: adding 0.7 makes an article twice as likely to be read.
INITIAL_WEIGHTS = {
    "category": 1.0,
    "section": 0.2,
    "source": 0.2,
    "like_all": 2.0,
    "like_closest": 1.0,
    "like_top3": 1.0,
    "like_last": 0.3,
    "like_disliked": -2.0,
    "shared_words": 0.5,
    "reads_1h": 0.1,
    "click_rate_1h": 0.3,
    "click_rate_6h": 0.3,
    "click_rate_48h": 0.5,
    "age": -0.1,
    "talk": 1.0,
    "already_read": -1.0,
}


@dataclass(frozen=True, eq=False)
class ClickModel:
    direct: NDArray[np.float32]
    hidden: Matrix
    bias: NDArray[np.float32]
    output: NDArray[np.float32]

    def score(self, values: Matrix) -> NDArray[np.float64]:
        scores = values @ self.direct + np.tanh(values @ self.hidden + self.bias) @ self.output
        return scores.astype(np.float64)

    def as_data(self) -> dict[str, Any]:
        return {"features": list(FEATURE_NAMES), **{name: weights.tolist() for name, weights in vars(self).items()}}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self | None:
        """None for a model that was trained on other features than today's."""
        if data["features"] != list(FEATURE_NAMES):
            return None
        return cls(*(np.array(data[name], np.float32) for name in ("direct", "hidden", "bias", "output")))


UNTRAINED_MODEL = ClickModel(
    direct=np.array([INITIAL_WEIGHTS.get(name, 0) for name in FEATURE_NAMES], np.float32),
    hidden=np.zeros((len(FEATURE_NAMES), 0), np.float32),
    bias=np.zeros(0, np.float32),
    output=np.zeros(0, np.float32),
)
