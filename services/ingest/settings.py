from pydantic import Field

from services.common.settings import FromEnvironment


class IngestSettings(FromEnvironment):
    poll_min_seconds: float = Field(300, gt=0)
    poll_max_seconds: float = Field(7200, gt=0)
    fetch_timeout_seconds: float = Field(20, gt=0)
    fetch_max_mb: float = Field(20, gt=0)
    # 0 keeps everything.
    retention_days: float = Field(180, ge=0)
