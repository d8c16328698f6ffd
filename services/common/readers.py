"""What profile tells hybrid about readers: one reader's state for a list, and everyone's events for training."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, TypeAdapter

CHANGED_PATH = "/internal/profile/changed"
FIRST_ADMIN_PATH = "/internal/profile/first-admin"
STATES_PATH = "/internal/profile/states"
CLICKS_PATH = "/internal/profile/clicks"
EVENTS_PATH = "/internal/profile/events"


class ReaderState(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: int = 0
    categories: dict[str, float] = {}
    articles: list[str] = []
    traces: bytes = b""
    """`ranking.behaviour.numbers` for those articles, row after row, as little-endian float64."""
    follows: list[tuple[str, str]] = []
    mutes: list[tuple[str, str]] = []


CHANGED = TypeAdapter(dict[str, ReaderState])


class LoggedEvent(NamedTuple):
    at: float
    reader: str
    id: str
    article: str
    type: str
    seconds: float | None
    rating: int | None
    list_id: str | None


class ClicksQuery(BaseModel):
    since: float
    until: float
    prefix: str
    """Of the lists' ids."""
    unique_length: int
    """Lists whose ids differ only in so many last characters are counted together."""


class EventsQuery(BaseModel):
    before: tuple[float, str, str] | None = None
    """The first three fields of the last event of the page before."""
    with_shown: bool = True


class EventPage(BaseModel):
    events: list[LoggedEvent]
    """The latest first. Empty after the last page."""
    stated: dict[str, tuple[float, dict[str, float]]]
    """For those of their readers who typed weights or rated: when they last did, and the shares that it gave."""
