"""Fit the model to clicks, and decide whether it should replace the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from services.ranking.arrays import Rows
from services.ranking.features import NAMES, Matrix, features
from services.ranking.log import Impression, Log
from services.ranking.metrics import Lists, accuracy
from services.ranking.model import STARTING, Model
from services.ranking.replay import Replay

HIDDEN = 16
STEPS = 150
MAX_ROWS = 400_000

# The pull towards the starting weights does not grow with the log: a few clicks move the model a little, and
# only many can pay for the hidden layer.
DIRECT_PULL = 20.0
HIDDEN_PULL = 40.0

MIN_LISTS = 200
HELD_OUT = 0.2
# A model that is no better wins by luck once in twenty contests.
Z_ONE_SIDED = 1.645


def teaches(impression: Impression) -> bool:
    return any(impression.clicked) and not all(impression.clicked)


def lessons(impressions: Sequence[Impression]) -> set[int]:
    """The `id()` of those to learn from: the latest that teach anything, up to a bound on memory and time."""
    latest = [impression for impression in reversed(impressions) if teaches(impression)]
    rows = accumulate(len(impression.articles) for impression in latest)
    return {id(impression) for impression, total in zip(latest, rows, strict=True) if total <= MAX_ROWS}


@dataclass(frozen=True)
class Examples:
    """Lists in time order, with their articles' features."""

    values: Matrix
    lists: Lists

    @classmethod
    def of(cls, shown: list[tuple[Impression, Matrix]]) -> Self:
        values = np.concatenate([np.zeros((0, len(NAMES)), np.float32), *(values for _, values in shown)])
        return cls(values, Lists.of([impression for impression, _ in shown]))

    def __len__(self) -> int:
        return len(self.lists.sizes)

    def __getitem__(self, span: slice) -> "Examples":
        first, last, _ = span.indices(len(self))
        rows = slice(*np.concatenate([[0], np.cumsum(self.lists.sizes)])[[first, last]])
        return Examples(self.values[rows], Lists(self.lists.clicked[rows], self.lists.sizes[span]))

    def auc(self, model: Model) -> NDArray[np.float64]:
        return accuracy(self.lists, model.score(self.values))["auc"]


def example(replay: Replay, impression: Impression, rows: Rows) -> tuple[Impression, Matrix]:
    return impression, features(replay.taste(impression.reader), rows, impression.at).values


def examples_of(log: Log) -> tuple[Examples, list[float]]:
    """A log's examples, and the time of each."""
    replay, wanted = Replay(log), lessons(log.impressions)
    shown = [example(replay, impression, rows) for impression, rows in replay if id(impression) in wanted]
    return Examples.of(shown), [impression.at for impression, _ in shown]


class Contest(NamedTuple):
    challenger: Model
    challenger_auc: float
    champion_auc: float
    trained_on: int
    tested_on: int
    won: bool


def contest(examples: Examples, champion: Model, *, seen_by_champion: int = 0) -> Contest | None:
    """Train on the earlier lists, and compare on later ones that neither model has seen. None if too few."""
    split = max(int(len(examples) * (1 - HELD_OUT)), seen_by_champion)
    later = examples[split:]
    if len(examples) < MIN_LISTS or len(later) < MIN_LISTS * HELD_OUT:
        return None
    challenger = fit(examples[:split])
    new, old = later.auc(challenger), later.auc(champion)
    won = (new - old).mean() > Z_ONE_SIDED * (new - old).std() / np.sqrt(len(later))
    return Contest(challenger, float(new.mean()), float(old.mean()), split, len(later), bool(won))


def fit(examples: Examples) -> Model:
    """Maximise the likelihood of each list's clicks under a softmax over that list."""
    from scipy.optimize import minimize  # slow to load, and serving has no use for it

    lists = examples.lists
    mean, spread = examples.values.mean(axis=0), examples.values.std(axis=0)
    # A feature that never varied teaches nothing, so it keeps its starting weight and stays out of the hidden layer.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
    inputs = (examples.values - mean) * scale
    start = examples.values @ STARTING.direct
    wanted = (lists.clicked / lists.spread(lists.sums(lists.clicked.astype(np.intp)))).astype(np.float32)
    sizes = [len(NAMES), len(NAMES) * HIDDEN, HIDDEN, HIDDEN]
    pull = np.repeat([DIRECT_PULL, HIDDEN_PULL, HIDDEN_PULL, HIDDEN_PULL], sizes)

    def unpacked(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        direct, hidden, bias, output = np.split(weights.astype(np.float32), np.cumsum(sizes)[:-1])
        return direct, hidden.reshape(-1, HIDDEN), bias, output

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        direct, hidden, bias, output = unpacked(weights)
        units = np.tanh(inputs @ hidden + bias)
        scores = start + inputs @ direct + units @ output
        scores -= lists.spread(np.maximum.reduceat(scores, lists.starts))
        scores -= lists.spread(np.log(lists.sums(np.exp(scores))))
        error = np.exp(scores) - wanted
        back = (1 - units * units) * error[:, None]
        slopes = [error @ inputs, (inputs.T @ back * output).ravel(), back.sum(axis=0) * output, error @ units]
        value = -(wanted * scores).sum(dtype=np.float64) + pull @ weights**2 / 2
        return value, np.concatenate(slopes) + pull * weights

    guess = np.random.default_rng(0).normal(0, 0.1, sum(sizes))
    guess[: len(NAMES)] = 0
    found = minimize(loss, guess, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    direct, hidden, bias, output = unpacked(found.x)
    hidden = hidden * scale[:, None]
    return Model(STARTING.direct + direct * scale, hidden, bias - mean @ hidden, output)
