"""The one clock. Inside Broadsheet a time is seconds since the epoch; call `clock.now()` so tests can replace it."""

import time
from datetime import UTC, datetime

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now() -> float:
    return time.time()


def iso(moment: float) -> str:
    """ISO 8601 in UTC, as both the API and Solr spell it."""
    return datetime.fromtimestamp(moment, UTC).isoformat().replace("+00:00", "Z")
