"""A timeout for waiting on background work, which expires only when the work stops making progress."""

import time


class StallTimeout:
    """Expires once the work has made no progress for `seconds`."""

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
