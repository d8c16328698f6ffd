import numpy as np
import pytest
from scipy import stats

from services.ranking.experiments import alpha_study


def test_the_papers_weighted_precision():
    ratings = np.array([0, 2, 1, 2, 0])
    assert alpha_study.weighted_precision(ratings) == pytest.approx([0, 50, 50, 62.5, 50])
    assert alpha_study.awp(ratings)[-1] == pytest.approx(42.5)


def test_the_papers_average_precision_is_over_every_rank():
    assert alpha_study.average_precision(np.array([1, 0, 2, 0, 1]))[-1] == pytest.approx(65.33, abs=0.005)


def test_the_papers_blend_orders_each_list():
    lists = alpha_study.lists(np.array([1.4, 1.7, 2.4, 1.2, 1.3]), np.array([37.0, 7, 42, 14, 21]), 4)
    assert len(lists) == 11
    assert [(lists[alpha] + 1).tolist() for alpha in (0, 0.7, 1)] == [[3, 1, 5, 4], [3, 1, 2, 5], [3, 2, 1, 5]]


def test_a_tie_goes_to_the_alpha_nearest_the_default():
    assert alpha_study.best_alpha({0.0: 50.0, 0.2: 50.0, 0.3: 49.0, 0.9: 50.0}) == 0.2


def test_the_paired_test_agrees_with_scipy():
    first, second = np.random.default_rng(0).normal(50, 10, (2, 25))
    found, expected = alpha_study.estimate(first - second), stats.ttest_rel(first, second)
    assert (found.t, found.p, found.df) == pytest.approx((expected.statistic, expected.pvalue, 24))
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize("differences", [[3.0], [0.0, 0.0], [0.1 + 0.2, 0.3]])
def test_a_sample_with_no_spread_has_no_test(differences):
    assert alpha_study.estimate(np.array(differences))[2:] == (None,) * 4
