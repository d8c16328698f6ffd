from typing import Literal

from pydantic import Field

from services.common.settings import FromEnvironment


class ProfileSettings(FromEnvironment):
    sign_up: Literal["closed", "open"] = "closed"
    """Whether anyone may make an account, or only those with an invitation."""
    event_retention_days: float = Field(365, ge=0)
    """How long an event is kept after it arrives, unless its article is bookmarked. 0 keeps everything."""
    guest_idle_days: float = Field(30, gt=0)
    """A guest who has done nothing for this long is erased."""
    guests_per_hour: int = Field(300, gt=0)
    """How many guests one address may make at one replica."""
    reader_events_per_minute: int = Field(1_200, gt=0)
    """What one reader's tokens may report to one replica. The guests of one address share five times as many."""
