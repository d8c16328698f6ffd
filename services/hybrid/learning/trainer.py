"""One round of training the click model. `retraining` runs this module as a child process."""

import sys

from services.common.context import ServiceContext
from services.common.errors import BroadsheetError
from services.common.settings import Settings
from services.hybrid.learning import store, trials
from services.hybrid.learning.site_history import site_click_log
from services.ranking.experiments.model_trial import SHARE
from services.ranking.offline.challenger import evaluate_challenger
from services.ranking.offline.training import MIN_LISTS, is_informative


def train(context: ServiceContext) -> str:
    """Returns the outcome, as a sentence for the operator."""
    context.database.remember_generation()
    with context.database.read() as connection:
        if trial := store.running_trial(connection):
            return f"Model {trial.id} is on trial, and the next is trained when that has ended."
    log = site_click_log(context.service_client)
    with context.database.read() as connection:
        champion_id = store.live_id(connection)
        champion, trained_until = store.live_model(connection)
    result = evaluate_challenger(log, champion, champion_until=trained_until)
    if result is None:
        if (lists := sum(map(is_informative, log.impressions))) < MIN_LISTS:
            return f"Training needs {MIN_LISTS} shown lists with a click in them, and there are {lists}."
        return "Too few lists have had a click since the live model was trained."
    on_trial = result.won and trials.has_traffic(context)
    with context.database.write() as connection:
        if store.live_id(connection) != champion_id or store.running_trial(connection):
            return "The live model changed during this round, so its result is dropped."
        store.add(connection, result, on_trial=on_trial)
    outcome = "A new model is live" if result.won else "The live model stays, as the new one is not clearly better"
    if on_trial:
        outcome = f"A new model is on trial with {SHARE * 100:.0f} % of readers"
    figures = f"AUC {result.challenger_auc:.3f} against {result.champion_auc:.3f}"
    if result.challenger_recall is not None:
        figures += f", and served recall {result.challenger_recall:.3f} against {result.champion_recall:.3f},"
    return f"{outcome}: {figures} on {result.tested_on} later lists."


if __name__ == "__main__":
    try:
        print(train(ServiceContext("hybrid", Settings())))
    except BroadsheetError as error:
        sys.exit(str(error))
