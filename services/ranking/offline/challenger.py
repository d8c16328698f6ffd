"""Train a challenger, and decide whether it should replace the champion, which is the model in use."""

from bisect import bisect_right
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from services.ranking.blend import Scores
from services.ranking.model.features import features
from services.ranking.model.ranking_model import RankingModel
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.offline.metrics import ImpressionBatch, accuracy, recall
from services.ranking.offline.replay import Replay
from services.ranking.offline.training import MIN_LISTS, free_choices, in_time_order, is_informative, train
from services.ranking.ranker import recommend

HELD_OUT = 0.2
MAX_TESTS = 2_000
# A challenger that is no better than the champion leads on one of the two measures by chance one time in twenty.
Z_AHEAD = 1.96
# It holds up on a measure unless it trails by more than chance would give one time in ten.
Z_BEHIND = 1.28


class ChallengerResult(NamedTuple):
    challenger: RankingModel
    challenger_auc: float
    champion_auc: float
    challenger_recall: float | None
    """None if readers opened nothing but what Broadsheet's own lists showed."""
    champion_recall: float | None
    trained_on: int
    trained_until: float
    tested_on: int
    won: bool


def evaluate_challenger(log: ClickLog, champion: RankingModel, *, champion_until: float = 0) -> ChallengerResult | None:
    """Train on the earlier lists, and compare on later ones that neither model has seen. None if too few."""
    lists = [each for each in log.impressions if is_informative(each)]
    if len(lists) < MIN_LISTS:
        return None
    until = max(lists[-1 - min(int(len(lists) * HELD_OUT), MAX_TESTS)].at, champion_until)
    earlier, later = _split(lists, until)
    if len(later) < MIN_LISTS * HELD_OUT or not earlier:
        return None
    replay, (earlier_choices, later_choices) = Replay(log), _split(free_choices(log), until)
    challenger, trained_on = train(replay, earlier, earlier_choices)
    auc, recalls = _measure(replay, (challenger, champion), later, later_choices[-MAX_TESTS:])
    leads = [_lead(*measure) for measure in (auc, recalls) if measure.size]
    won = max(leads) > Z_AHEAD and min(leads) >= -Z_BEHIND
    challenger_auc, champion_auc = auc.mean(axis=1).tolist()
    challenger_recall, champion_recall = recalls.mean(axis=1).tolist() if recalls.size else (None, None)
    return ChallengerResult(
        challenger, challenger_auc, champion_auc, challenger_recall, champion_recall, trained_on, until, len(later), won
    )


def _split(impressions: list[Impression], until: float) -> tuple[list[Impression], list[Impression]]:
    place = bisect_right(impressions, until, key=lambda each: each.at)
    return impressions[:place], impressions[place:]


def _measure(
    replay: Replay, models: tuple[RankingModel, ...], lists: list[Impression], choices: list[Impression]
) -> tuple[Scores, Scores]:
    """The click model's AUC on each list and the served recall of each choice, with a row for each model."""
    are_lists, are_choices = set(map(id, lists)), set(map(id, choices))
    values, recalls = [], []
    for impression in in_time_order(lists, choices):
        replay.advance_to(impression)
        if id(impression) in are_choices:
            context = replay.context(impression.reader)
            served = [recommend("learned", replace(context, model=model)) for model in models]
            recalls.append(
                [recall(impression, (replay.catalog.cards[pick.row].id for pick in each)) for each in served]
            )
        if id(impression) in are_lists:
            rows = replay.rows(impression.articles)
            values.append(features(replay.reader_features(impression.reader), rows, impression.at).values)
    batch, joined = ImpressionBatch.of(lists), np.concatenate(values)
    return np.array([accuracy(batch, model.click.score(joined))["auc"] for model in models]), np.transpose(recalls)


def _lead(challenger: Scores, champion: Scores) -> float:
    """In standard errors of the paired difference."""
    gains = challenger - champion
    return float(gains.mean() * np.sqrt(len(gains)) / max(gains.std(), 1e-9)) if len(gains) > 1 else 0.0
