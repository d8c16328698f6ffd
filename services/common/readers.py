"""What profile tells hybrid about a reader, on the one hop that a list makes."""

from pydantic import BaseModel

STATE_PATH = "/internal/profile/state"


class ReaderState(BaseModel):
    version: int = 0
    categories: dict[str, float] = {}
    read: list[str] = []
