"""A circuit breaker, so that a dependency that hangs does not hold up every request."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from services.common.errors import UnavailableError

T = TypeVar("T")

_OPEN_SECONDS = 1.0


class CircuitBreaker:
    """A timeout opens it. While it is open calls fail at once, but for one now and then that tests the dependency."""

    def __init__(self, part: str, *, seconds: float) -> None:
        self._part = part
        self._seconds = seconds
        self._open_until = 0.0

    @property
    def is_open(self) -> bool:
        return bool(self._open_until)

    async def call(self, start: Callable[[], Awaitable[T]]) -> T:
        if self.is_open:
            if time.monotonic() < self._open_until:
                raise self._too_slow()
            self._open_until = time.monotonic() + self._seconds
        open_until = 0.0
        try:
            async with asyncio.timeout(self._seconds):
                return await start()
        except TimeoutError:
            open_until = time.monotonic() + _OPEN_SECONDS
            raise self._too_slow() from None
        finally:
            # Any answer in time shows that the hang is over, even one such as "no such article".
            self._open_until = open_until

    def _too_slow(self) -> UnavailableError:
        return UnavailableError(f"There was no answer from {self._part} in time.", dependency=self._part)
