"""How a request that waits for background work tells slow from stuck."""

import time


class StallTimeout:
    """Lasts for as long as the work advances, and this many seconds once it has stopped."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._progress: object = object()
        self._moved_at = 0.0

    def has_expired(self, progress: object) -> bool:
        """`progress` is anything that changes as the work advances."""
        if progress != self._progress:
            self._progress, self._moved_at = progress, time.monotonic()
            return False
        return time.monotonic() - self._moved_at > self._seconds
