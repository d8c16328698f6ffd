from pydantic import Field

from services.common.settings import FromEnvironment


class IngestSettings(FromEnvironment):
    poll_min_seconds: float = Field(300, gt=0)
    """The shortest time between two polls of a working feed."""
    poll_max_seconds: float = Field(7200, gt=0)
    """The longest time between two polls of a working feed."""
    fetch_timeout_seconds: float = Field(20, gt=0)
    """The deadline for a whole feed or page, redirects included."""
    fetch_max_mb: float = Field(20, gt=0)
    """The largest feed or page, after decompression."""
    fetch_proxy_guards: bool = False
    """Whether `HTTP_PROXY` and `HTTPS_PROXY` themselves refuse non-public addresses, and so may look names up."""
    retention_days: float = Field(180, ge=0)
    """How long a feed's article is kept after it arrives, unless a reader saved it. 0 keeps everything."""
