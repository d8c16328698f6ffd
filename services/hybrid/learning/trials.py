"""Trials of challengers on real readers: whether the site has the traffic for one, and ending one on its clicks."""

import logging
from typing import NamedTuple, get_args

import orjson

from services.common import clock
from services.common.context import ServiceContext
from services.common.contracts.readers import CLICKS_PATH, MODEL_LABEL, ClicksQuery
from services.hybrid.learning import store
from services.hybrid.settings import HybridSettings
from services.ranking.experiments.ab_tests import Clicks
from services.ranking.experiments.model_trial import MAX_VIEWS, TIME_LIMIT, Arm, arm_of, decide
from services.ranking.model.ranking_model import RankingModel

log = logging.getLogger(__name__)

_ARMS: tuple[Arm, ...] = get_args(Arm)


class Assignment(NamedTuple):
    """Which model ranks a reader's lists."""

    label: str
    """It goes into the lists' ids, which are signed, so that their clicks count for that model."""
    challenger: RankingModel | None = None


# These lists are counted too, since they show how many readers a trial could have.
OUTSIDE_TRIAL = Assignment(f"{MODEL_LABEL}live")


class RunningTrial(NamedTuple):
    id: int
    challenger: RankingModel

    def assignment(self, reader: str) -> Assignment:
        if (arm := arm_of(self.id, reader)) is None:
            return OUTSIDE_TRIAL
        return Assignment(_label(self.id, arm), self.challenger if arm == "challenger" else None)


def has_traffic(context: ServiceContext) -> bool:
    """Only lists that we served count, so an imported log is no traffic. The guests of one network are one reader."""
    clicks = _clicks(context, [OUTSIDE_TRIAL.label], since=clock.now() - TIME_LIMIT).get(OUTSIDE_TRIAL.label)
    return clicks is not None and clicks.sums.origins >= HybridSettings().trial_min_readers


def review(context: ServiceContext) -> None:
    """Store the running trial's clicks so far, and end it if they or the time limit decide it."""
    with context.database.read() as connection:
        trial = store.running_trial(connection)
    if trial is None:
        return
    found = _clicks(context, [_label(trial.id, arm) for arm in _ARMS], since=trial.created_at)
    arms = {arm: found[label] for arm in _ARMS if (label := _label(trial.id, arm)) in found}
    challenger, champion = (arms[arm].sums if arm in arms else None for arm in _ARMS)
    outcome = decide(challenger, champion, elapsed=clock.now() - trial.created_at)
    figures = {
        arm: {"readers": clicks.readers, "shown": clicks.shown, "reads": clicks.reads, "rate": clicks.sums.rate}
        for arm, clicks in arms.items()
    }
    with context.database.write() as connection:
        store.update_trial(connection, trial.id, outcome, figures)
    if outcome != "running":
        log.info("Ranking: model %d %s its trial.", trial.id, outcome)


def _label(trial: int, arm: Arm) -> str:
    return f"{MODEL_LABEL}{trial}-{arm}"


def _clicks(context: ServiceContext, labels: list[str], *, since: float) -> dict[str, Clicks]:
    query = ClicksQuery(since=since, until=clock.now(), placements=labels, max_views=MAX_VIEWS)
    reply = context.service_client.call_blocking("profile", "POST", CLICKS_PATH, json=query.model_dump())
    return {label: Clicks.from_json(clicks) for label, clicks in orjson.loads(reply).items()}
