"""How long to wait before polling a feed again."""

from services.common.clock import DAY, HOUR, MINUTE
from services.ingest.settings import IngestSettings

LONGEST_BACK_OFF = 4 * HOUR
LONGEST_RETRY_AFTER = DAY


def next_interval(previous: float | None, settings: IngestSettings, *, had_new_items: bool, hint: float = 0) -> float:
    """The interval shrinks after new items and grows after none, so that it settles near the feed's own pace.

    `hint` is how long the publisher says that its answer stays fresh.
    """
    interval = 2 * settings.poll_min_seconds if previous is None else previous * (0.5 if had_new_items else 1.25)
    return max(min(max(interval, hint), settings.poll_max_seconds), settings.poll_min_seconds)


def back_off(failures: int, settings: IngestSettings, *, retry_after: float | None = None) -> float:
    """Doubles with each failure up to a cap, so that a feed that recovers is always polled again."""
    doubled = min(MINUTE, settings.poll_min_seconds) * 2.0 ** min(failures - 1, 30)
    return max(
        min(doubled, LONGEST_BACK_OFF, 2 * settings.poll_max_seconds), min(retry_after or 0, LONGEST_RETRY_AFTER)
    )
