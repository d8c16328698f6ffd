"""Why a source has stopped, and when to try it again."""

import random
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from services.common import clock
from services.popularity.sources.models import SourceStatus

# The first and the longest wait, in seconds. It doubles from one to the other while the failures last.
_WAITS: dict[SourceStatus, tuple[float, float]] = {
    "retrying": (0.5, 320),
    "rate_limited": (60, 900),
    "unauthorized": (60, 3600),
}


class SourceError(Exception):
    """The message is a sentence for the operator."""

    def __init__(
        self, message: str, status: SourceStatus = "retrying", *, until: float | None = None, code: int | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.until = until
        self.code = code

    def wait(self, failures: int) -> float:
        """Seconds to wait after this many failures in a row."""
        first, longest = _WAITS.get(self.status, _WAITS["retrying"])
        if self.until is not None:
            # Our clock may be ahead of theirs, so even a time that has passed is backed off from.
            return min(max(self.until - clock.now(), 2.0 ** min(failures - 1, 6)), clock.DAY)
        return min(first * 2.0 ** min(failures - 1, 20), longest) * random.uniform(1, 1.25)


def http_error(platform: str, code: int, headers: Mapping[str, str], body: str) -> SourceError:
    """The error for an HTTP reply whose status is not a success."""
    detail = f"{platform} answered {code}: {' '.join(body.split()) or 'no reason given'}"
    if code in (401, 402, 403):
        return SourceError(f"Check the source's token and what it may read. {detail}", "unauthorized", code=code)
    if code in (420, 429):
        return SourceError(f"Too many requests. {detail}", "rate_limited", until=_reset(headers), code=code)
    return SourceError(detail, until=_reset(headers) if "retry-after" in headers else None, code=code)


def _reset(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return clock.now() + int(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return int(headers["x-rate-limit-reset"])
    with suppress(KeyError, ValueError):
        return datetime.fromisoformat(headers["x-ratelimit-reset"]).timestamp()
    return None
