"""Keeps something that hangs from holding up every list."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from services.common.errors import UnavailableError

T = TypeVar("T")

_REST = 1.0


class CircuitBreaker:
    """After a call that timed out, fails at once, and lets one call through now and then to see if that has passed."""

    def __init__(self, part: str, *, seconds: float) -> None:
        self._part = part
        self._seconds = seconds
        self._shut_until = 0.0

    @property
    def tripped(self) -> bool:
        return bool(self._shut_until)

    async def call(self, start: Callable[[], Awaitable[T]]) -> T:
        if self.tripped:
            if time.monotonic() < self._shut_until:
                raise self._too_slow()
            self._shut_until = time.monotonic() + self._seconds
        shut_until = 0.0
        try:
            async with asyncio.timeout(self._seconds):
                return await start()
        except TimeoutError:
            shut_until = time.monotonic() + _REST
            raise self._too_slow() from None
        finally:
            # Any answer in time shows that the hang is over, even one such as "no such article".
            self._shut_until = shut_until

    def _too_slow(self) -> UnavailableError:
        return UnavailableError(f"There was no answer from {self._part} in time.", dependency=self._part)
