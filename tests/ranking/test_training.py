import numpy as np
import pytest

from services.ranking.features import NAMES
from services.ranking.metrics import Lists
from services.ranking.model import STARTING
from services.ranking.training import Examples, contest, examples_of, fit
from tests.ranking.simulated import busy_log


@pytest.fixture(scope="module")
def examples():
    return examples_of(busy_log())[0]


def test_a_trained_model_beats_the_starting_weights_on_later_clicks(examples):
    result = contest(examples, STARTING)
    assert result.won
    assert (result.trained_on, result.tested_on) == (1600, 400)
    assert result.challenger_auc > result.champion_auc + 0.01


def test_a_model_that_is_no_better_does_not_go_live(examples):
    assert not contest(examples, fit(examples[:1600])).won


def test_a_model_that_learned_from_misleading_clicks_does_not_go_live(examples):
    clicked = examples.lists.clicked.copy()
    clicked[: examples.lists.starts[1600]] ^= True
    assert not contest(Examples(examples.values, Lists(clicked, examples.lists.sizes)), STARTING).won


def test_there_is_no_contest_without_enough_lists_that_the_champion_has_not_seen(examples):
    assert contest(examples[:199], STARTING) is None
    assert contest(examples, STARTING, seen_by_champion=1990) is None


def test_a_signal_that_the_log_lacks_keeps_its_starting_weight(examples):
    model, talk = fit(examples[:300]), NAMES.index("talk")
    assert model.direct[talk] == STARTING.direct[talk]
    assert not model.hidden[talk].any()


def test_the_hidden_layer_learns_what_no_weighted_sum_can():
    values = np.zeros((8000, len(NAMES)), np.float32)
    age = values[:, NAMES.index("age")] = np.random.default_rng(0).uniform(0, 4, 8000)
    off = np.abs(age - 2).reshape(-1, 4)
    examples = Examples(values, Lists((off == off.min(axis=1, keepdims=True)).ravel(), np.full(2000, 4)))
    assert examples[1600:].auc(fit(examples[:1600])).mean() > 0.9
