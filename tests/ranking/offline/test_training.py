from dataclasses import replace

import numpy as np
import pytest

from services.ranking.model.features import FEATURE_NAMES
from services.ranking.model.ranking_model import RETRIEVAL_SHARE, UNTRAINED_MODEL, Network, RankingModel
from services.ranking.offline import challenger
from services.ranking.offline.challenger import evaluate_challenger
from services.ranking.offline.click_log import ClickLog, Impression, ReaderEvent
from services.ranking.offline.fitting import fit_network
from services.ranking.offline.metrics import ImpressionBatch, accuracy
from services.ranking.offline.training import free_choices
from services.ranking.readers.interactions import Action
from tests.ranking.simulated import busy_log


@pytest.fixture(scope="module")
def result():
    return evaluate_challenger(busy_log(), UNTRAINED_MODEL)


@pytest.fixture
def challenge(monkeypatch):
    """Tests a given challenger, by default against the starting weights."""

    def run(model, champion=UNTRAINED_MODEL):
        monkeypatch.setattr(challenger, "train", lambda *_: (model, 0))
        return evaluate_challenger(busy_log(), champion)

    return run


def test_a_trained_model_beats_the_starting_weights_on_later_clicks(result):
    assert result.won
    assert (result.trained_on, result.tested_on) == (1600, 400)
    assert result.challenger_auc > result.champion_auc + 0.01
    assert result.challenger_recall > result.champion_recall


def test_a_model_that_is_no_better_does_not_go_live(challenge):
    assert not challenge(UNTRAINED_MODEL).won


def test_a_better_auc_does_not_make_up_for_worse_lists(result, challenge):
    outcome = challenge(result.challenger._replace(retrieval=Network.linear({"age": 2})))
    assert outcome.challenger_auc > outcome.champion_auc + 0.01
    assert not outcome.won


def test_better_lists_do_not_make_up_for_a_worse_auc(result, challenge):
    # The final score is the trained one's, but the click model alone favours old articles.
    click, retrieval = result.challenger
    tilt = Network.linear({"age": 4}).direct
    tilted = (
        replace(click, direct=click.direct + RETRIEVAL_SHARE * tilt),
        replace(retrieval, direct=retrieval.direct - tilt),
    )
    outcome = challenge(RankingModel(*tilted), UNTRAINED_MODEL._replace(retrieval=Network.linear({"age": 2})))
    assert outcome.challenger_recall > outcome.champion_recall + 0.05
    assert not outcome.won


def test_a_model_that_learned_from_misleading_clicks_does_not_go_live():
    impressions = busy_log().impressions[:500]
    flipped = [each._replace(clicked=[not click for click in each.clicked]) for each in impressions[:400]]
    assert not evaluate_challenger(replace(busy_log(), impressions=[*flipped, *impressions[400:]]), UNTRAINED_MODEL).won


def test_no_challenger_is_evaluated_without_enough_lists_that_the_champion_has_not_seen():
    log = busy_log()
    assert evaluate_challenger(replace(log, impressions=log.impressions[:199]), UNTRAINED_MODEL) is None
    assert evaluate_challenger(log, UNTRAINED_MODEL, champion_until=log.impressions[1990].at) is None


def test_clicks_on_our_own_lists_neither_train_retrieval_nor_measure_recall():
    own = [each._replace(own=True) for each in busy_log(400).impressions]
    outcome = evaluate_challenger(replace(busy_log(400), impressions=own), UNTRAINED_MODEL)
    assert outcome.challenger.retrieval is UNTRAINED_MODEL.retrieval
    assert outcome.challenger_recall is None


def test_free_choices_are_clicks_on_the_sites_other_lists_and_first_reads_from_elsewhere():
    lists = [Impression(1, "ada", ["a", "b"], [True, False], own=True), Impression(2, "ada", ["b", "c"], [True, False])]
    reads = [ReaderEvent("ada", Action(article, "read", at)) for at, article in enumerate("abdd", 3)]
    assert free_choices(ClickLog({}, lists, reads)) == [lists[1], Impression(5, "ada", ["d"], [True])]


def test_a_signal_that_the_log_lacks_keeps_its_starting_weight(result):
    social = FEATURE_NAMES.index("talk")
    for network, start in zip(result.challenger, UNTRAINED_MODEL, strict=True):
        assert network.direct[social] == start.direct[social]
        assert not network.hidden[social].any()


def test_the_hidden_layer_learns_what_no_weighted_sum_can():
    values = np.zeros((8000, len(FEATURE_NAMES)), np.float32)
    age = values[:, FEATURE_NAMES.index("age")] = np.random.default_rng(0).uniform(0, 4, 8000)
    off = np.abs(age - 2).reshape(-1, 4)
    clicked = (off == off.min(axis=1, keepdims=True)).ravel()
    network = fit_network(values[:6400], ImpressionBatch(clicked[:6400], np.full(1600, 4)), UNTRAINED_MODEL.click)
    assert accuracy(ImpressionBatch(clicked[6400:], np.full(400, 4)), network.score(values[6400:]))["auc"].mean() > 0.9
