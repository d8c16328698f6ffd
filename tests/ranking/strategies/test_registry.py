"""Every strategy has the same three stages, and a new one needs only its class and its name."""

import numpy as np
import pytest

from services.ranking import ranker
from services.ranking.ranker import STRATEGIES
from services.ranking.strategies.base import Strategy
from services.ranking.strategies.formula import FormulaStrategy
from services.ranking.strategies.related import RelatedStrategy


@pytest.mark.parametrize("strategy", STRATEGIES.values())
def test_no_strategy_goes_around_the_three_stages(strategy):
    assert strategy.rank is Strategy.rank


def test_a_formula_is_all_that_a_new_strategy_needs(site, monkeypatch):
    class OldestStrategy(FormulaStrategy):
        def formula(self):
            return -self.context.catalog.published[self.context.live_articles.rows]

    monkeypatch.setitem(ranker.LIVE_STRATEGIES, "oldest", OldestStrategy)
    for hours, story in enumerate(["a", "b", "c", "c"]):
        site.publish(f"aged-{hours}", hours_ago=hours, story=story)
    assert site.ids("oldest", limit=2) == ["aged-3", "aged-1"]


def test_related_ranks_the_eligible_matches_by_similarity(site):
    context = site.context()
    context.similarities = [0.9, 0.5, 0.7, 0.5]
    choices = RelatedStrategy(context).rank(np.array([False, True, True, True]), 2)
    assert choices == [(2, 0.7, "On a related subject"), (1, 0.5, "On a related subject")]
    assert RelatedStrategy(context).rank(np.zeros(4, bool), 2) == []
