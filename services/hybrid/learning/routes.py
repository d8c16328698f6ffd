"""The routes that list, train and delete click models."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import Path
from sqlalchemy import Row

from services.common.auth.access import allow, api_router
from services.common.contracts.fields import ApiModel, Time
from services.common.errors import NotFoundError
from services.common.http.app import ContextDep, component
from services.hybrid.learning import store
from services.hybrid.learning.retraining import LiveModel, retrain
from services.ranking.experiments.model_trial import TIME_LIMIT

router = api_router("models")

LiveModelDep = Annotated[LiveModel, component(LiveModel)]


class TrialArm(ApiModel):
    readers: int
    shown: int
    reads: int
    rate: float
    """Reads over views, with no reader, and no address's guests, weighing more than 20 views."""


class Trial(ApiModel):
    """A challenger and the champion each serve a tenth of readers. The figures are updated every minute."""

    state: Literal["running", "won", "lost", "cancelled"]
    ends_at: Time
    """While it is running, the latest that it can end."""
    challenger: TrialArm | None = None
    champion: TrialArm | None = None


class TrainedModel(ApiModel):
    id: int
    created_at: Time
    trained_on: int
    """Lists with a click in them."""
    tested_on: int
    """Later lists, which neither model had seen."""
    challenger_auc: float
    champion_auc: float
    """Of the model that was live at the time."""
    challenger_recall: float | None
    """The share of later clicks that were in the ten it would have served. Null if all came from our own lists."""
    champion_recall: float | None
    won: bool
    """Whether it went live."""
    trial: Trial | None
    """Null if it failed on past clicks, or if the site had too few readers for one."""


class Models(ApiModel):
    live: int | None
    """Null while `learned` ranks with its starting weights."""
    items: list[TrainedModel]


class Outcome(ApiModel):
    message: str
    live: int | None


@router.get("/v1/models")
@allow("editorial")
def list_models(context: ContextDep) -> Models:
    """The latest rounds of training, newest first."""
    with context.database.read() as connection:
        items = [
            TrainedModel.model_validate(row._asdict() | {"trial": _trial(row)}) for row in store.history(connection)
        ]
        return Models(live=store.live_id(connection), items=items)


def _trial(row: Row[Any]) -> Trial | None:
    ends_at = row.trial_ended_at or row.created_at + TIME_LIMIT
    return Trial(state=row.trial, ends_at=ends_at, **row.trial_clicks or {}) if row.trial else None


@router.post("/v1/models")
async def train_model(context: ContextDep, live: LiveModelDep) -> Outcome:
    """Train now, and reply when it is done. The new model goes live only if it beats the live one on later clicks."""
    message = await retrain(context)
    await live.refresh()
    return Outcome(message=message, live=live.id)


@router.delete("/v1/models/{model}", status_code=204)
async def delete_model(model: Annotated[int, Path(ge=1, lt=2**63)], context: ContextDep, live: LiveModelDep) -> None:
    """Deleting the live model goes back to the one before it. Deleting either model of a trial ends the trial."""

    def remove() -> bool:
        with context.database.write() as connection:
            return store.remove(connection, model)

    if not await asyncio.to_thread(remove):
        raise NotFoundError(f"There is no model {model}.")
    await live.refresh()
