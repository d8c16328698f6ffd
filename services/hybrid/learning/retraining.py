"""Retrains the click model, on a schedule or on request, and keeps each replica on the live model."""

import asyncio
import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from services.common import clock
from services.common.context import ServiceContext
from services.common.errors import ConflictError, UnavailableError
from services.common.jobs.processes import ProcessGroup
from services.common.jobs.runner import Job, RetryState
from services.hybrid.learning import store
from services.hybrid.learning.trials import OUTSIDE_TRIAL, Assignment, RunningTrial
from services.ranking.ranker import Ranker

log = logging.getLogger(__name__)

_TRAINER = [sys.executable, "-P", "-m", "services.hybrid.learning.trainer"]
_TIMEOUT = 30 * clock.MINUTE
# The first round comes early, so that a server that restarts often still trains, but not while it is starting.
_FIRST_DELAY = 5 * clock.MINUTE


async def retrain(context: ServiceContext) -> str:
    """Train in a child process, so that the hundreds of megabytes that it takes are freed afterwards."""
    with _training_lock(context.settings.data), ProcessGroup(niceness=10) as group:
        try:
            done = await asyncio.to_thread(
                group.run, _TRAINER, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"Training was stopped after {_TIMEOUT / clock.MINUTE:.0f} minutes.") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}."
        raise UnavailableError(f"Training failed: {cause}")
    return str(done.stdout).strip()


@contextmanager
def _training_lock(folder: Path) -> Iterator[None]:
    """A file lock, because both the API's process and the worker start training."""
    try:
        lock = FileLock(folder / "training.lock", timeout=0).acquire()
    except Timeout:
        raise ConflictError("A round of training is under way; try again when it has ended.") from None
    with lock:
        yield


def retraining_job(context: ServiceContext, *, every: float) -> Job:
    due = clock.now() + min(every, _FIRST_DELAY)

    def step() -> None:
        nonlocal due
        if clock.now() >= due:
            try:
                log.info("Ranking: %s", asyncio.run(retrain(context)))
            except (ConflictError, UnavailableError) as error:
                log.warning("Ranking: %s", error)
            due = clock.now() + every

    return Job("retrain the ranking model", step)


class LiveModel:
    def __init__(self, context: ServiceContext, ranker: Ranker) -> None:
        self._context = context
        self._database = context.database
        self._ranker = ranker
        self._trial: RunningTrial | None = None
        self.id: int | None = None

    def assignment(self, reader: str) -> Assignment:
        return self._trial.assignment(reader) if self._trial else OUTSIDE_TRIAL

    async def refresh(self) -> None:
        if (live := await self._database.read_async(store.live_id)) != self.id:
            self._ranker.model, _ = await self._database.read_async(store.live_model)
            self.id = live
        self._trial = await self._database.read_async(self._current_trial)

    def _current_trial(self, connection: Connection) -> RunningTrial | None:
        if (running := store.running_trial(connection)) is None:
            return None
        if self._trial and self._trial.id == running.id:
            return self._trial
        challenger = store.challenger(connection, running.id)
        return RunningTrial(running.id, challenger) if challenger else None

    async def follow(self) -> None:
        retry = RetryState(self._context, "follow the live model")
        while True:
            try:
                await self.refresh()
            except Exception as error:
                retry.record_failure(error)
            else:
                retry.clear()
            await asyncio.sleep(2)
