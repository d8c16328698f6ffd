"""Stores each trained model with its test results. The newest challenger that beat the champion is live."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from services.common import clock
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.text.hashing import hash63
from services.hybrid.tables import ranking_models
from services.ranking.experiments.model_trial import Arm, Outcome
from services.ranking.model.features import FEATURE_NAMES
from services.ranking.model.ranking_model import UNTRAINED_MODEL, RankingModel
from services.ranking.offline.challenger import ChallengerResult

ROUNDS_KEPT = 50
# This many winners are kept whatever their age, so that there is a model to roll back to.
WINNERS_KEPT = 10

_NEWEST_FIRST = select(ranking_models).order_by(ranking_models.c.id.desc())
# A model that was trained on other features than today's cannot be live.
_FEATURES = hash63(" ".join(FEATURE_NAMES))
_WINNERS = _NEWEST_FIRST.where(ranking_models.c.won, ranking_models.c.features == _FEATURES)
_IS_ON_TRIAL = ranking_models.c.trial == "running"


def live_id(connection: Connection) -> int | None:
    newest: int | None = connection.scalar(_WINNERS.with_only_columns(ranking_models.c.id).limit(1))
    return newest


def live_model(connection: Connection) -> tuple[RankingModel, float]:
    """The live model, and the time of the last list that it was trained on."""
    row = connection.execute(_WINNERS.limit(1)).first()
    return (RankingModel.from_data(row.weights), row.trained_until) if row else (UNTRAINED_MODEL, 0.0)


def running_trial(connection: Connection) -> Row[Any] | None:
    """The id and the start of the one that is running, if any."""
    return connection.execute(select(*ranking_models.c["id", "created_at"]).where(_IS_ON_TRIAL)).first()


def challenger(connection: Connection, model: int) -> RankingModel | None:
    """A model that is on trial, unless an upgrade has changed the features since."""
    usable = ranking_models.c.id == model, _IS_ON_TRIAL, ranking_models.c.features == _FEATURES
    weights = connection.scalar(select(ranking_models.c.weights).where(*usable))
    return RankingModel.from_data(weights) if weights else None


def update_trial(connection: Connection, model: int, outcome: Outcome, clicks: Mapping[Arm, Any]) -> None:
    values: dict[str, Any] = {"trial": outcome, "trial_clicks": clicks, "won": outcome == "won"}
    if outcome != "running":
        values["trial_ended_at"] = clock.now()
    if outcome == "lost":
        values["weights"] = None
    connection.execute(update(ranking_models).where(ranking_models.c.id == model, _IS_ON_TRIAL).values(values))


def history(connection: Connection) -> list[Row[Any]]:
    return list(connection.execute(_NEWEST_FIRST))


def add(connection: Connection, result: ChallengerResult, *, on_trial: bool = False) -> None:
    """A winner that is put on trial has won only once the trial says so."""
    number = next(next_sequence_numbers(connection, ranking_models, 1))
    figures = {name: value for name, value in result._asdict().items() if name != "challenger"}
    weights = result.challenger.as_data() if result.won else None
    row = figures | {"id": number, "created_at": clock.now(), "features": _FEATURES, "weights": weights}
    connection.execute(insert(ranking_models), row | {"won": False, "trial": "running"} if on_trial else row)
    winners = connection.scalars(_WINNERS.with_only_columns(ranking_models.c.id).limit(WINNERS_KEPT)).all()
    old = (ranking_models.c.id <= number - ROUNDS_KEPT) & ranking_models.c.id.not_in(winners)
    connection.execute(delete(ranking_models).where(old))


def remove(connection: Connection, model: int) -> bool:
    if model == live_id(connection):
        # The challenger would be compared with two champions.
        cancelled = {"trial": "cancelled", "trial_ended_at": clock.now(), "weights": None}
        connection.execute(update(ranking_models).where(_IS_ON_TRIAL).values(cancelled))
    return connection.execute(delete(ranking_models).where(ranking_models.c.id == model)).rowcount > 0
