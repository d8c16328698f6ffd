import numpy as np
import pytest

from services.ranking.model.click_model import UNTRAINED_MODEL
from services.ranking.model.features import FEATURE_NAMES
from services.ranking.offline.metrics import ImpressionBatch
from services.ranking.offline.training import ClickExamples, evaluate_challenger, examples_of, fit
from tests.ranking.simulated import busy_log


@pytest.fixture(scope="module")
def examples():
    return examples_of(busy_log())[0]


def test_a_trained_model_beats_the_starting_weights_on_later_clicks(examples):
    result = evaluate_challenger(examples, UNTRAINED_MODEL)
    assert result.won
    assert (result.trained_on, result.tested_on) == (1600, 400)
    assert result.challenger_auc > result.champion_auc + 0.01


def test_a_model_that_is_no_better_does_not_go_live(examples):
    assert not evaluate_challenger(examples, fit(examples[:1600])).won


def test_a_model_that_learned_from_misleading_clicks_does_not_go_live(examples):
    clicked = examples.lists.clicked.copy()
    clicked[: examples.lists.starts[1600]] ^= True
    assert not evaluate_challenger(
        ClickExamples(examples.values, ImpressionBatch(clicked, examples.lists.sizes)), UNTRAINED_MODEL
    ).won


def test_no_challenger_is_evaluated_without_enough_lists_that_the_champion_has_not_seen(examples):
    assert evaluate_challenger(examples[:199], UNTRAINED_MODEL) is None
    assert evaluate_challenger(examples, UNTRAINED_MODEL, seen_by_champion=1990) is None


def test_a_signal_that_the_log_lacks_keeps_its_starting_weight(examples):
    model, social = fit(examples[:300]), FEATURE_NAMES.index("talk")
    assert model.direct[social] == UNTRAINED_MODEL.direct[social]
    assert not model.hidden[social].any()


def test_the_hidden_layer_learns_what_no_weighted_sum_can():
    values = np.zeros((8000, len(FEATURE_NAMES)), np.float32)
    age = values[:, FEATURE_NAMES.index("age")] = np.random.default_rng(0).uniform(0, 4, 8000)
    off = np.abs(age - 2).reshape(-1, 4)
    examples = ClickExamples(values, ImpressionBatch((off == off.min(axis=1, keepdims=True)).ravel(), np.full(2000, 4)))
    assert examples[1600:].auc(fit(examples[:1600])).mean() > 0.9
