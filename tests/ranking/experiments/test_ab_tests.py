from collections import Counter

import numpy as np
import pytest

from services.ranking.experiments.ab_tests import ClickSums, bucket, compare

READERS = [f"reader {n}" for n in range(6000)]


def clicks(shown, reads):
    return ClickSums.of(np.array(shown), np.array(reads), np.zeros(len(shown), bool))


def test_buckets_follow_the_weights_and_a_ramp_moves_readers_one_way():
    before = [bucket("test", reader, {"a": 9, "b": 1, "off": 0}) for reader in READERS]
    after = [bucket("test", reader, {"b": 1, "a": 1}) for reader in READERS]
    assert Counter(before) == pytest.approx({"a": 5400, "b": 600}, abs=70)
    assert Counter(zip(before, after, strict=True)).keys() == {("a", "a"), ("a", "b"), ("b", "b")}


def test_another_experiment_deals_afresh():
    same = sum(bucket("one", each, {"a": 1, "b": 1}) == bucket("two", each, {"a": 1, "b": 1}) for each in READERS)
    assert same == pytest.approx(3000, abs=120)


def test_single_views_give_newcombes_worked_example():
    first, second = clicks([1] * 70, [1] * 56 + [0] * 14), clicks([1] * 80, [1] * 48 + [0] * 32)
    assert compare(first, second)[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=0.002)


def test_no_clicks_is_not_certainty():
    assert clicks([10] * 5, [0] * 5).interval() == pytest.approx((0, 0.434), abs=0.001)
    assert compare(clicks([3], [0]), clicks([5], [0])).p == 1


def test_intervals_hold_when_a_few_keen_readers_make_most_of_the_views():
    dice = np.random.default_rng(0)

    def arm():
        shown = dice.geometric(1 / 40, 300)
        return clicks(shown, dice.binomial(shown, dice.beta(1, 9, 300)))

    arms = [(arm(), arm()) for _ in range(1000)]
    assert 0.92 < np.mean([low < 0.1 < high for low, high in (first.interval() for first, _ in arms)]) < 0.97
    assert 0.03 < np.mean([compare(*pair).p < 0.05 for pair in arms]) < 0.07


def test_the_limit_on_weight_hardly_moves_an_honest_rate_and_blunts_a_forged_one():
    dice = np.random.default_rng(0)
    shown = dice.geometric(1 / 40, 300)
    reads = dice.binomial(shown, dice.beta(1, 9, 300))
    honest, forged = clicks(shown, reads), clicks([*shown, 50_000], [*reads, 50_000])
    assert honest.rate == pytest.approx(reads.sum() / shown.sum(), abs=0.002)
    assert forged.rate == pytest.approx(honest.rate, abs=0.012)
    assert compare(forged, honest).p > 0.3


def test_two_account_holders_have_their_plain_rate_and_a_guest_cannot_outweigh_them():
    assert clicks([900, 100], [90, 30]).rate == 0.12
    with_guest = ClickSums.of(np.array([900, 100, 5000]), np.array([90, 30, 5000]), np.array([False, False, True]))
    assert with_guest.rate == pytest.approx(130 / 1010)
