import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, roc_auc_score

from services.ranking.arrays import top_k
from services.ranking.offline.metrics import ImpressionBatch, accuracy, diversity, interval

one_list = st.lists(st.tuples(st.booleans(), st.integers(0, 4)), max_size=14).map(
    lambda rest: [(True, 2), (False, 1), *rest]
)


@given(st.lists(one_list, min_size=1, max_size=4))
def test_auc_and_ndcg_agree_with_scikit_learn_ties_included(lists):
    clicked, scores = np.array([pair for each in lists for pair in each]).T
    measured = accuracy(ImpressionBatch(clicked > 0, np.array([len(each) for each in lists])), scores.astype(float))
    for place, each in enumerate(lists):
        clicked, scores = np.array(each).T
        assert measured["auc"][place] == pytest.approx(roc_auc_score(clicked, scores))
        assert measured["ndcg@5"][place] == pytest.approx(ndcg_score([clicked], [scores], k=5))
        assert measured["ndcg@10"][place] == pytest.approx(ndcg_score([clicked], [scores], k=10))


def test_mrr_is_the_mean_over_a_lists_clicks():
    lists = ImpressionBatch(np.array([False, True, False, True]), np.array([4]))
    assert accuracy(lists, np.array([4.0, 3, 2, 1]))["mrr"] == pytest.approx([(1 / 2 + 1 / 4) / 2])


def test_more_lists_of_the_same_readers_give_no_more_certainty():
    values, readers = np.array([0.2, 0.4, 0.6, 0.8]), np.arange(4)
    margin = 1.96 * values.std(ddof=1) / 2
    assert interval(values, readers) == pytest.approx((0.5 - margin, 0.5 + margin))
    assert interval(values.repeat(9), readers.repeat(9)) == pytest.approx(interval(values, readers))


def test_diversity_runs_from_copies_to_unrelated_articles():
    assert (diversity(np.eye(3)[[0, 0, 0]]), diversity(np.eye(3))) == (0, 1)


@given(st.integers(0, 2000), st.integers(1, 40), st.sampled_from([1, 3, 1000]))
def test_the_best_are_those_of_a_full_stable_sort(size, count, distinct):
    scores = np.random.default_rng(size).integers(distinct, size=size)
    assert top_k(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()
