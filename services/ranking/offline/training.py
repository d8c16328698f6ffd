"""Fit the model to clicks, and decide whether it should replace the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows
from services.ranking.model.click_model import UNTRAINED_MODEL, ClickModel
from services.ranking.model.features import FEATURE_NAMES, Matrix, features
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import ImpressionBatch, accuracy
from services.ranking.offline.replay import Replay

HIDDEN = 16
STEPS = 150
MAX_ROWS = 400_000

# The L2 penalty on leaving the initial weights does not grow with the log, so a few clicks move the model only
# a little, and the hidden layer has an effect only once there are many.
DIRECT_L2 = 20.0
HIDDEN_L2 = 40.0

MIN_LISTS = 200
HELD_OUT = 0.2
# A challenger that is no better than the champion wins by chance one time in twenty.
Z_ONE_SIDED = 1.645


def is_informative(impression: Impression) -> bool:
    return any(impression.clicked) and not all(impression.clicked)


def training_impressions(impressions: Sequence[Impression]) -> set[int]:
    """The `id()` of each impression to train on: the latest informative ones, up to `MAX_ROWS` articles in all."""
    latest = [impression for impression in reversed(impressions) if is_informative(impression)]
    rows = accumulate(len(impression.articles) for impression in latest)
    return {id(impression) for impression, total in zip(latest, rows, strict=True) if total <= MAX_ROWS}


@dataclass(frozen=True)
class ClickExamples:
    """Lists in time order, with their articles' features."""

    values: Matrix
    lists: ImpressionBatch

    @classmethod
    def of(cls, examples: list[tuple[Impression, Matrix]]) -> Self:
        values = np.concatenate([np.zeros((0, len(FEATURE_NAMES)), np.float32), *(values for _, values in examples)])
        return cls(values, ImpressionBatch.of([impression for impression, _ in examples]))

    def __len__(self) -> int:
        return len(self.lists.sizes)

    def __getitem__(self, span: slice) -> "ClickExamples":
        first, last, _ = span.indices(len(self))
        rows = slice(*np.concatenate([[0], np.cumsum(self.lists.sizes)])[[first, last]])
        return ClickExamples(self.values[rows], ImpressionBatch(self.lists.clicked[rows], self.lists.sizes[span]))

    def auc(self, model: ClickModel) -> NDArray[np.float64]:
        return accuracy(self.lists, model.score(self.values))["auc"]


def example(replay: Replay, impression: Impression, rows: Rows) -> tuple[Impression, Matrix]:
    return impression, features(replay.reader_features(impression.reader), rows, impression.at).values


def examples_of(log: ClickLog) -> tuple[ClickExamples, list[float]]:
    """A log's examples, and the time of each."""
    replay, selected = Replay(log), training_impressions(log.impressions)
    examples = [example(replay, impression, rows) for impression, rows in replay if id(impression) in selected]
    return ClickExamples.of(examples), [impression.at for impression, _ in examples]


class ChallengerResult(NamedTuple):
    challenger: ClickModel
    challenger_auc: float
    champion_auc: float
    trained_on: int
    tested_on: int
    won: bool


def evaluate_challenger(
    examples: ClickExamples, champion: ClickModel, *, seen_by_champion: int = 0
) -> ChallengerResult | None:
    """Train on the earlier lists, and compare on later ones that neither model has seen. None if too few."""
    split = max(int(len(examples) * (1 - HELD_OUT)), seen_by_champion)
    later = examples[split:]
    if len(examples) < MIN_LISTS or len(later) < MIN_LISTS * HELD_OUT:
        return None
    challenger = fit(examples[:split])
    new, old = later.auc(challenger), later.auc(champion)
    won = (new - old).mean() > Z_ONE_SIDED * (new - old).std() / np.sqrt(len(later))
    return ChallengerResult(challenger, float(new.mean()), float(old.mean()), split, len(later), bool(won))


def fit(examples: ClickExamples) -> ClickModel:
    """Maximise the likelihood of each list's clicks under a softmax over that list."""
    from scipy.optimize import minimize  # slow to load, and serving has no use for it

    lists = examples.lists
    mean, spread = examples.values.mean(axis=0), examples.values.std(axis=0)
    # A constant feature carries no information, so it keeps its initial weight and stays out of the hidden layer.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
    inputs = (examples.values - mean) * scale
    start = examples.values @ UNTRAINED_MODEL.direct
    targets = (lists.clicked / lists.spread(lists.sums(lists.clicked.astype(np.intp)))).astype(np.float32)
    sizes = [len(FEATURE_NAMES), len(FEATURE_NAMES) * HIDDEN, HIDDEN, HIDDEN]
    l2 = np.repeat([DIRECT_L2, HIDDEN_L2, HIDDEN_L2, HIDDEN_L2], sizes)

    def unpacked(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        direct, hidden, bias, output = np.split(weights.astype(np.float32), np.cumsum(sizes)[:-1])
        return direct, hidden.reshape(-1, HIDDEN), bias, output

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        direct, hidden, bias, output = unpacked(weights)
        units = np.tanh(inputs @ hidden + bias)
        scores = start + inputs @ direct + units @ output
        scores -= lists.spread(np.maximum.reduceat(scores, lists.starts))
        scores -= lists.spread(np.log(lists.sums(np.exp(scores))))
        error = np.exp(scores) - targets
        back = (1 - units * units) * error[:, None]
        gradients = [error @ inputs, (inputs.T @ back * output).ravel(), back.sum(axis=0) * output, error @ units]
        value = -(targets * scores).sum(dtype=np.float64) + l2 @ weights**2 / 2
        return value, np.concatenate(gradients) + l2 * weights

    initial = np.random.default_rng(0).normal(0, 0.1, sum(sizes))
    initial[: len(FEATURE_NAMES)] = 0
    found = minimize(loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    direct, hidden, bias, output = unpacked(found.x)
    hidden = hidden * scale[:, None]
    return ClickModel(UNTRAINED_MODEL.direct + direct * scale, hidden, bias - mean @ hidden, output)
