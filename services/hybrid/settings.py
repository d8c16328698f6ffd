"""The hybrid service's settings."""

from pydantic import Field

from services.common.settings import FromEnvironment
from services.ranking.blend import DEFAULT_ALPHA


class HybridSettings(FromEnvironment):
    alpha: float = Field(DEFAULT_ALPHA, ge=0, le=1)
    max_age_days: float = Field(3, gt=0)
    min_live: int = Field(100, ge=0)
    retrain_minutes: float = Field(60, ge=0)
    trial_min_readers: int = Field(5_000, ge=1)
