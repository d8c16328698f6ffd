"""The rule that ends a challenger's trial, on simulated days of readers who differ and come back."""

from collections import Counter

import numpy as np
import pytest

from services.ranking.experiments.ab_tests import ClickSums, compare
from services.ranking.experiments.model_trial import MAX_VIEWS, TIME_LIMIT, arm_of, decide

LOOKS = 48
TRIALS = 200


def arm(dice, readers, lift=0.0, forged=None):
    """Its sums at each look. `forged` is one more guest's views and reads."""
    shown = 10 * dice.poisson(dice.lognormal(0.3, 1, readers) / LOOKS, (LOOKS, readers))
    reads = dice.binomial(shown, np.minimum(dice.beta(1, 19, readers) * (1 + lift), 1))
    for views, clicks in zip(shown.cumsum(axis=0), reads.cumsum(axis=0), strict=True):
        if forged:
            views[0], clicks[0] = forged
        seen = views > 0
        yield ClickSums.of(views[seen], clicks[seen], seen[seen], max_views=MAX_VIEWS) if seen.any() else None


def trial(challenger, champion):
    for look, sums in enumerate(zip(challenger, champion, strict=True), 1):
        if (outcome := decide(*sums, elapsed=TIME_LIMIT * look / LOOKS)) != "running":
            return outcome, "early" if look < LOOKS else "at the limit"
    raise AssertionError("The trial outlasted its time limit.")


def shares(readers, lift, forged=None):
    dice = np.random.default_rng(0)
    outcomes = [trial(arm(dice, readers, lift, forged), arm(dice, readers)) for _ in range(TRIALS)]
    counts = Counter(outcomes) + Counter(outcome for outcome, _ in outcomes)
    return Counter({name: count / TRIALS for name, count in counts.items()})


def test_a_tenth_of_readers_are_in_each_arm_and_each_trial_draws_its_own():
    first, second = ([arm_of(number, f"reader {n}") for n in range(5000)] for number in (1, 2))
    assert Counter(first) == pytest.approx({"challenger": 500, "champion": 500, None: 4000}, abs=70)
    assert Counter(zip(first, second, strict=True))["challenger", "challenger"] == pytest.approx(50, abs=25)


@pytest.mark.parametrize("readers", [700, 3000])
def test_equal_models_are_seldom_told_apart_however_often_we_look(readers):
    outcomes = shares(readers, 0)
    assert outcomes["won", "early"] + outcomes["lost", "early"] <= 0.05
    assert outcomes["won"] == pytest.approx(0.84, abs=0.07)


def test_an_ordinary_test_would_be_misled_by_the_same_looks():
    dice = np.random.default_rng(0)
    looks = (zip(arm(dice, 3000), arm(dice, 3000), strict=True) for _ in range(50))
    assert np.mean([any(compare(*sums).p < 0.05 for sums in each) for each in looks]) > 0.15


def test_a_difference_of_a_fifth_is_found():
    assert shares(700, -0.2)["lost"] > 0.8
    assert shares(700, 0.2)["won"] > 0.99
    assert shares(3000, -0.2)["lost", "early"] > 0.9


def test_one_guest_neither_saves_a_worse_challenger_nor_ends_a_trial():
    assert shares(3000, -0.2, forged=(50_000, 50_000))["lost"] > 0.97
    assert shares(700, 0, forged=(50_000, 50_000))["won", "early"] <= 0.05


def test_with_too_few_readers_the_offline_tests_stand():
    none, every = (ClickSums.of(np.full(50, 10), np.full(50, reads), np.ones(50, bool)) for reads in (0, 10))
    for arms in [(None, None), (none, None), (none, every)]:
        assert (decide(*arms, elapsed=TIME_LIMIT - 1), decide(*arms, elapsed=TIME_LIMIT)) == ("running", "won")
