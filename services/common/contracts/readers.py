"""What profile tells hybrid about readers: one reader's state for a list, and everyone's events for training."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from pydantic import BaseModel

CHANGED_PATH = "/internal/profile/changed"
FIRST_ADMIN_PATH = "/internal/profile/first-admin"
STATES_PATH = "/internal/profile/states"
CLICKS_PATH = "/internal/profile/clicks"
EVENTS_PATH = "/internal/profile/events"

# A list's short id is its placement, any experiment and variant, and this many random hex digits, with dots between.
LIST_ID_DIGITS = 24
# Just before those digits, a `learned` list has a label for its model, which starts with this. The list's clicks are
# counted once under that label, and once as if it had none.
MODEL_LABEL = "@"
_OWN_LIST = re.compile(rf"(.+\.)?[0-9a-f]{{{LIST_ID_DIGITS}}}")


def is_own_list(list_id: str) -> bool:
    """Whether Broadsheet gave out the id. A site reports its other lists, such as its front page, under its own ids."""
    return bool(_OWN_LIST.fullmatch(list_id))


# The fields of a `ranking.readers.profile.StatedInterests`.
Stated = tuple[Mapping[str, float], Mapping[str, float], bool, float | None]


class ReaderState(TypedDict):
    """A dict and not a model, because every list waits for it and validation takes time."""

    version: int
    """0 for a reader that profile does not know."""
    whole: bool
    """Otherwise `traces` has only those that changed after the caller's version."""
    stated: Stated
    traces: Sequence[Sequence[Any]]
    """The fields of a `ranking.readers.interactions.InteractionSummary`, and then its article's categories."""
    follows: list[list[str]]
    mutes: list[list[str]]


class LoggedEvent(NamedTuple):
    at: float
    reader: str
    id: str
    article: str
    type: Any
    seconds: float | None
    rating: int | None
    list_id: str | None
    verified: bool


class ClicksQuery(BaseModel):
    since: float
    until: float
    placements: list[str]
    """Or models' labels."""
    max_views: int | None = None
    """The most that one origin may weigh, beside the usual limits."""


class EventsQuery(BaseModel):
    before: tuple[float, str, str] | None = None
    """The first three fields of the last event of the page before."""
    with_shown: bool = True


class EventPage(BaseModel):
    events: list[LoggedEvent]
    """The latest first, without the views of lists that we did not serve. Empty after the last page."""
    guests: dict[str, str]
    """For those of their readers who are guests: what all the guests of their network have in common."""
    trusted: list[str]
    """Those of their readers whom only server keys report on."""
    stated: dict[str, tuple[float, Stated]]
    """For those of their readers who typed weights or rated: when they last did, and what they stated."""
