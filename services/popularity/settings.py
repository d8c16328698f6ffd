from pydantic import Field

from services.common.settings import FromEnvironment


class PopularitySettings(FromEnvironment):
    post_retention_days: float = Field(30.0, gt=0)
    """How long a post that counts is remembered, without its text. Its score goes with it."""
