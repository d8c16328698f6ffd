"""Runs many fetches side by side, so that a slow one delays no other."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from services.common.context import ServiceContext

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# A task that has waited on the network for this long no longer counts as busy.
_STALLED_AFTER = 1.0
_PAUSE_AFTER_ERROR = 30.0
_TICK = 0.05
_IDLE_TICK = 0.2


class Dispatcher:
    """Keeps at most `concurrency` tasks busy. Stalled tasks do not count; the fetch deadline limits their number."""

    def __init__(self, context: ServiceContext, *, concurrency: int) -> None:
        self._context = context
        self._concurrency = concurrency
        self._running: dict[str, tuple[float, asyncio.Task[None]]] = {}
        self._computing = 0
        # These are separate from the event loop's default threads, which DNS look-ups can block.
        self._threads = ThreadPoolExecutor(3, thread_name_prefix="ingest")

    async def run(self, due: Callable[[], Iterable[str]], work: Callable[[str], Coroutine[Any, Any, None]]) -> None:
        """Run `work` for each name that is due, never twice at once, until this replica loses its lease."""
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * self._concurrency))
        try:
            while self._context.holds_lease.is_set():
                self._running = {name: entry for name, entry in self._running.items() if not entry[1].done()}
                fresh = sum(time.monotonic() - since < _STALLED_AFTER for since, _ in self._running.values())
                if (free_slots := self._concurrency - max(fresh, self._computing)) > 0:
                    for name in [name for name in await asyncio.to_thread(due) if name not in self._running][
                        :free_slots
                    ]:
                        self._running[name] = time.monotonic(), asyncio.create_task(_guarded(work(name)))
                await asyncio.sleep(_TICK if fresh else _IDLE_TICK)
        finally:
            self._running.clear()

    async def compute(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run parsing or SQL in a thread. A backlog here holds up new fetches, so documents do not fill memory."""
        self._computing += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(function, *args, **kwargs))
        finally:
            self._computing -= 1


async def _guarded(work: Coroutine[Any, Any, None]) -> None:
    try:
        await work
    except Exception as error:
        # The outcome was not stored, so the work is still due. Without a pause we would hammer its site.
        log.warning("A fetch could not be stored, and will be repeated: %s", error)
        await asyncio.sleep(_PAUSE_AFTER_ERROR)
