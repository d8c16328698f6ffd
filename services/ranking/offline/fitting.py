"""Fit a network to lists of articles, of which some were clicked."""

import numpy as np

from services.ranking.blend import Scores
from services.ranking.model.features import FEATURE_NAMES, Matrix
from services.ranking.model.ranking_model import Network
from services.ranking.offline.metrics import ImpressionBatch

HIDDEN = 16
STEPS = 100

# The L2 penalty on leaving the initial weights does not grow with the log, so a few clicks move the model only
# a little, and the hidden layer has an effect only once there are many.
DIRECT_L2 = 20.0
HIDDEN_L2 = 40.0
BIAS_L2 = 1.0


def fit_network(values: Matrix, lists: ImpressionBatch, prior: Network, offsets: Scores | float = 0.0) -> Network:
    """Maximise the likelihood of each list's clicks under a softmax over that list.

    `prior` has the initial weights, and no hidden layer. `offsets` are added to the scores. To save memory,
    `values` is overwritten.
    """
    from scipy.optimize import minimize  # slow to load, and serving has no use for it

    start = (prior.score(values) + offsets).astype(np.float32)
    inputs, mean = values, values.mean(axis=0)
    inputs -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", inputs, inputs) / len(inputs))
    # A constant feature carries no information, so it keeps its initial weight and stays out of the hidden layer.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.05), 0).astype(np.float32)
    inputs *= scale
    targets = (lists.clicked / lists.spread(lists.sums(lists.clicked.astype(np.intp)))).astype(np.float32)
    sizes = [len(FEATURE_NAMES), len(FEATURE_NAMES) * HIDDEN, HIDDEN, HIDDEN]
    l2 = np.repeat([DIRECT_L2, HIDDEN_L2, BIAS_L2, HIDDEN_L2], sizes)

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
    # With no bias a unit is an odd function, and could not begin to learn a peak.
    initial[-2 * HIDDEN : -HIDDEN] = np.linspace(-1, 1, HIDDEN)
    found = minimize(loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    direct, hidden, bias, output = unpacked(found.x)
    hidden = hidden * scale[:, None]
    return Network(prior.direct + direct * scale, hidden, bias - mean @ hidden, output)
