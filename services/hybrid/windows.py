"""A span of recent time, as the API takes it: such as 1h, 24h or 7d."""

from typing import Annotated

from pydantic import AfterValidator, Field

from services.common.clock import DAY, HOUR
from services.common.contracts.patterns import with_message
from services.ranking.catalog.recent_reads import LONGEST_WINDOW


def seconds_of(window: str) -> float:
    return int(window[:-1]) * (DAY if window.endswith("d") else HOUR)


def _within_a_week(window: str) -> str:
    if not 0 < seconds_of(window) <= LONGEST_WINDOW:
        raise ValueError("should be from 1h to 7d")
    return window


Window = Annotated[
    str,
    Field(pattern=with_message(r"^[0-9]{1,3}[hd]$", "hours or days, such as 24h or 7d")),
    AfterValidator(_within_a_week),
]
