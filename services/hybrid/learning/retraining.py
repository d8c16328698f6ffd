"""Starts rounds of training, and puts their winners to use."""

import asyncio
import fcntl
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from services.common import clock
from services.common.context import ServiceContext
from services.common.errors import ConflictError, UnavailableError
from services.common.jobs.runner import Job, RetryState
from services.hybrid.learning import store
from services.ranking.ranker import Ranker

log = logging.getLogger(__name__)

_TRAINER = [sys.executable, "-P", "-m", "services.hybrid.learning.trainer"]
_LONGEST_ROUND = 30 * clock.MINUTE
# A server that restarts often must still get to train, and a starting one has enough to do.
_FIRST_ROUND = 5 * clock.MINUTE


async def retrain(context: ServiceContext) -> str:
    """Training is a minute of Python and some hundreds of megabytes, which a process of its own gives back."""
    with _only_round(context.settings.data), _tether() as tether:
        try:
            done = await asyncio.to_thread(
                subprocess.run, _TRAINER, stdin=tether, capture_output=True, text=True, timeout=_LONGEST_ROUND
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"Training was stopped after {_LONGEST_ROUND / clock.MINUTE:.0f} minutes.") from None
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}."
        raise UnavailableError(f"Training failed: {cause}")
    return str(done.stdout).strip()


@contextmanager
def _only_round(folder: Path) -> Iterator[None]:
    """The lock is a file's, as both the API's process and the worker start rounds."""
    with (folder / "training.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError("A round of training is under way; try again when it has ended.") from None
        yield


@contextmanager
def _tether() -> Iterator[int]:
    """The trainer ends when this input closes, as it does if we are cancelled or killed."""
    theirs, ours = os.pipe()
    try:
        yield theirs
    finally:
        os.close(ours)
        os.close(theirs)


def retraining_job(context: ServiceContext, *, every: float) -> Job:
    due = clock.now() + min(every, _FIRST_ROUND)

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
        self.id: int | None = None

    async def refresh(self) -> None:
        if (live := await self._database.read_async(store.live_id)) != self.id:
            self._ranker.model, _ = await self._database.read_async(store.live_model)
            self.id = live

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
