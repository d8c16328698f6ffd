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
from services.ranking.model.features import features
from services.ranking.model.ranking_model import UNTRAINED_MODEL
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import ImpressionBatch, accuracy, interval
from services.ranking.offline.replay import Replay
from services.ranking.offline.training import MIN_LISTS, free_choices, is_informative, train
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


def evaluate(log: ClickLog, test_from: float, *, advance: Callable[[int], None] = lambda _: None) -> Figures:
    """`advance` is told how many more of the log's impressions have been replayed."""
    tests = [each for each in log.impressions if each.at >= test_from and is_informative(each)]
    if not tests:
        raise InvalidError(
            f"No list from {clock.iso(test_from)} on has both a click and an article that was passed over; "
            f"the log runs from {clock.iso(log.impressions[0].at)} to {clock.iso(log.impressions[-1].at)}."
        )
    replay, served_lists, trained_on = Replay(log), ServedLists(log, tests), 0
    if len(lists := [each for each in log.impressions if each.at < test_from and is_informative(each)]) >= MIN_LISTS:
        replay.ranker.model, trained_on = train(
            replay, lists, [each for each in free_choices(log) if each.at < test_from]
        )
    advance(len(log.impressions) - len(tests))
    scores: defaultdict[str | float, list[Scores]] = defaultdict(list)
    for impression in tests:
        replay.advance_to(impression)
        if served_lists.wants(impression):
            served_lists.visit(impression, strategies_to_compare(_context(replay, impression)))
        # Only now do the impression's own articles become live, as they must be to be scored.
        replay.add_live(rows := replay.rows(impression.articles))
        for name, scored in _scores(_context(replay, impression), rows).items():
            scores[name].append(scored)
        advance(1)

    report = _accuracy(tests, {name: np.concatenate(scored) for name, scored in scores.items()})
    report["learned"]["trained_on"] = trained_on
    report["most-read"]["variants"] = served_lists.most_read_variants()
    for name in NAMES:
        report[name] |= served_lists.measures(name)
        report[name]["intervals"]["served_recall"] = served_lists.recall_interval(name)
    return report


def _context(replay: Replay, impression: Impression) -> RankingContext:
    context = replay.context(impression.reader)
    replay.ranker.tree.catch_up()
    return context


def strategies_to_compare(context: RankingContext) -> dict[str, tuple[StrategyName, RankingContext]]:
    return {
        UNTRAINED: ("learned", replace(context, model=UNTRAINED_MODEL)),
        **{name: (name, context) for name in LIVE_STRATEGIES},
    }


def _scores(context: RankingContext, rows: Rows) -> dict[str | float, Scores]:
    scores: dict[str | float, Scores] = {
        name: strategy(context).score(rows) for name, strategy in LIVE_STRATEGIES.items() if name != "learned"
    }
    values = features(context.reader_features, rows, context.now, context.liked_vectors).values
    for name, model in (("learned", context.model), (UNTRAINED, UNTRAINED_MODEL)):
        scores[name], scores[f"{name}, final"] = model.click.score(values), model.score(values)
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

    def row(name: str) -> dict[str, Any]:
        auc, final = measured[name]["auc"], measured.get(f"{name}, final", measured[name])["auc"]
        more = {"final_auc": final, "auc_over_hybrid": auc - measured["hybrid"]["auc"]}
        return summary(measured[name] | more) | {"impressions": len(tests)}

    report = {name: row(name) for name in NAMES}
    report["hybrid"]["alpha_sweep"] = [{"alpha": alpha} | summary(measured[alpha]) for alpha in ALPHAS]
    return report
