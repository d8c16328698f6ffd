"""Starts rounds of training, and puts their winners to use."""

import asyncio
import logging
import subprocess
import sys
import threading

from services.common import clock
from services.common.context import Context
from services.common.errors import UnavailableError
from services.common.jobs import Job, Trouble
from services.hybrid.learning import store
from services.ranking.ranker import Ranker

log = logging.getLogger(__name__)

_ONE_AT_A_TIME = threading.Lock()
# A server that restarts often must still get to train, and a starting one has enough to do.
_FIRST_ROUND = 5 * clock.MINUTE


def run_round() -> str:
    """Training is a minute of Python and some hundreds of megabytes, which a process of its own gives back."""
    with _ONE_AT_A_TIME:
        command = [sys.executable, "-P", "-m", "services.hybrid.learning.trainer"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}."
        raise UnavailableError(f"Training failed: {cause}")
    return done.stdout.strip()


def retraining(*, every: float) -> Job:
    due = clock.now() + min(every, _FIRST_ROUND)

    def step() -> None:
        nonlocal due
        if clock.now() >= due:
            try:
                log.info("Ranking: %s", run_round())
            except UnavailableError as error:
                log.warning("Ranking: %s", error)
            due = clock.now() + every

    return Job("retrain the ranking model", step)


class LiveModel:
    def __init__(self, context: Context, ranker: Ranker) -> None:
        self._context = context
        self._database = context.database
        self._ranker = ranker
        self.id: int | None = None

    async def refresh(self) -> None:
        if (live := await self._database.glance(store.live_id)) != self.id:
            self._ranker.model, _ = await self._database.glance(store.live_model)
            self.id = live

    async def follow(self) -> None:
        trouble = Trouble(self._context, "follow the live model")
        while True:
            try:
                await self.refresh()
            except Exception as error:
                trouble.note(error)
            else:
                trouble.clear()
            await asyncio.sleep(2)
