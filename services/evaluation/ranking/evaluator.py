"""One pass through a log: learn from the part before a moment, and test every strategy on the rest."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from services.common import clock
from services.common.errors import InvalidError
from services.evaluation.ranking.served_lists import ServedLists
from services.ranking.arrays import Rows
from services.ranking.blend import Scores
from services.ranking.model.click_model import UNTRAINED_MODEL
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import ImpressionBatch, accuracy, interval
from services.ranking.offline.replay import Replay
from services.ranking.offline.training import (
    MIN_LISTS,
    ClickExamples,
    example,
    fit,
    is_informative,
    training_impressions,
)
from services.ranking.ranker import LIVE_STRATEGIES
from services.ranking.strategies import StrategyName
from services.ranking.strategies.context import RankingContext

Figures = dict[str, dict[str, Any]]

ALPHAS = [step / 10 for step in range(11)]
UNTRAINED = "untrained"
NAMES = ["learned", UNTRAINED, *(name for name in LIVE_STRATEGIES if name != "learned")]


def last_day(log: ClickLog) -> float:
    """Where testing starts by default: the log's last day, or its last fifth if that leaves nothing to train on."""
    times = [impression.at for impression in log.impressions]
    midnight = times[-1] // clock.DAY * clock.DAY
    return midnight if midnight > times[len(times) // 5] else times[len(times) * 4 // 5]


def evaluate(log: ClickLog, test_from: float, *, advance: Callable[[], None] = lambda: None) -> Figures:
    tests = [each for each in log.impressions if each.at >= test_from and is_informative(each)]
    if not tests:
        raise InvalidError(
            f"No list from {clock.iso(test_from)} on has both a click and an article that was passed over; "
            f"the log runs from {clock.iso(log.impressions[0].at)} to {clock.iso(log.impressions[-1].at)}."
        )
    replay, served_lists = Replay(log), ServedLists(log, tests)
    training_ids = training_impressions([each for each in log.impressions if each.at < test_from])
    training_examples = []
    scores: defaultdict[str | float, list[Scores]] = defaultdict(list)
    for impression, rows in replay:
        advance()
        if impression.at < test_from:
            if id(impression) in training_ids:
                training_examples.append(example(replay, impression, rows))
        elif is_informative(impression):
            if not scores and len(training_examples) >= MIN_LISTS:
                replay.ranker.model = fit(ClickExamples.of(training_examples))
            context = replay.context(impression.reader)
            replay.ranker.tree.catch_up()
            for name, scored in _scores(context, rows).items():
                scores[name].append(scored)
            served_lists.visit(impression, strategies_to_compare(context))

    report = _accuracy(tests, {name: np.concatenate(scored) for name, scored in scores.items()})
    report["learned"]["trained_on"] = len(training_examples) if replay.ranker.model is not UNTRAINED_MODEL else 0
    return {name: report[name] | served_lists.measures(name) for name in NAMES}


def strategies_to_compare(context: RankingContext) -> dict[str, tuple[StrategyName, RankingContext]]:
    return {
        UNTRAINED: ("learned", replace(context, model=UNTRAINED_MODEL)),
        **{name: (name, context) for name in LIVE_STRATEGIES},
    }


def _scores(context: RankingContext, rows: Rows) -> dict[str | float, Scores]:
    scores: dict[str | float, Scores] = {
        name: LIVE_STRATEGIES[strategy](variant_context).score(rows)
        for name, (strategy, variant_context) in strategies_to_compare(context).items()
    }
    usual = context.alpha
    for context.alpha in ALPHAS:
        scores[context.alpha] = LIVE_STRATEGIES["hybrid"](context).score(rows)
    context.alpha = usual
    return scores


def _accuracy(tests: list[Impression], scores: dict[str | float, Scores]) -> Figures:
    lists = ImpressionBatch.of(tests)
    readers = np.unique([each.reader for each in tests], return_inverse=True)[1]
    measured = {name: accuracy(lists, scored) for name, scored in scores.items()}

    def summary(by_metric: dict[str, Scores]) -> dict[str, Any]:
        means = {metric: float(values.mean()) for metric, values in by_metric.items()}
        return means | {"intervals": {metric: interval(values, readers) for metric, values in by_metric.items()}}

    report = {
        name: summary(measured[name] | {"auc_over_hybrid": measured[name]["auc"] - measured["hybrid"]["auc"]})
        | {"impressions": len(tests)}
        for name in NAMES
    }
    report["hybrid"]["alpha_sweep"] = [{"alpha": alpha} | summary(measured[alpha]) for alpha in ALPHAS]
    return report
