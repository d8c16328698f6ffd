"""A record of what a site showed and what its readers did, ready to be replayed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from services.common.clock import HOUR
from services.ranking.arrays import Vectors
from services.ranking.catalog.catalog import Card
from services.ranking.readers.interactions import Action, list_key
from services.ranking.readers.profile import StatedInterests

# A read this soon after an article was shown is a click on that list.
CLICK_WINDOW = 0.5 * HOUR


class LoggedArticle(NamedTuple):
    card: Card
    categories: Mapping[str, float]
    embedding: Vectors | None = None
    story: str | None = None


class Impression(NamedTuple):
    """One list as one reader saw it."""

    at: float
    reader: str
    articles: Sequence[str]
    clicked: Sequence[bool]
    history: Sequence[str] = ()
    """Earlier reads whose times the log does not give, the oldest first."""
    own: bool = False
    """Broadsheet chose the list, so its clicks say nothing of the articles that it left out."""


class ReaderEvent(NamedTuple):
    reader: str
    action: Action


class StatedProfile(NamedTuple):
    """A reader's typed weights and ratings, from the moment that they last changed."""

    at: float
    reader: str
    stated: StatedInterests


class SocialGain(NamedTuple):
    """How much an article's social popularity rose in the period that ends at `at`."""

    at: float
    article: str
    score: float


@dataclass(frozen=True)
class ClickLog:
    """Each sequence is in time order."""

    articles: Mapping[str, LoggedArticle]
    impressions: Sequence[Impression]
    events: Sequence[ReaderEvent]
    """Every action except views. Clicks are included."""
    stated_profiles: Sequence[StatedProfile] = field(default=())
    social: Sequence[SocialGain] = field(default=())
    social_half_life: float = 6 * HOUR


def impressions_of(
    views: Iterable[tuple[str, str | None, str, float]],
    events: Sequence[ReaderEvent],
    *,
    is_own: Callable[[str], bool] = lambda _: False,
) -> list[Impression]:
    """Group (reader, list id, article, time) views into lists, and credit each read to the view just before it."""
    lists: defaultdict[tuple[str, str | float], dict[str, float]] = defaultdict(dict)
    for reader, list_id, article, at in sorted(views, key=lambda view: view[3]):
        lists[list_key(reader, list_id, at)].setdefault(article, at)
    view_times: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    for (reader, _), shown in lists.items():
        for article, at in shown.items():
            view_times[reader, article].append(at)

    clicks: dict[tuple[str, str, float], float] = {}
    for reader, action in events:
        if action.kind == "read" and (times := sorted(view_times.get((reader, action.article), ()))):
            # A browser may report a view a moment after the click on it.
            before = bisect_left(times, action.at + 5)
            if before and action.at - times[before - 1] <= CLICK_WINDOW:
                clicks.setdefault((reader, action.article, times[before - 1]), action.at)

    impressions = []
    for (reader, key), shown in lists.items():
        read_at = [clicks.get((reader, article, at)) for article, at in shown.items()]
        # An impression must not be dated after its own clicks, or they would leak into its features in a replay.
        start = min(*shown.values(), *(at for at in read_at if at is not None), float("inf"))
        own = isinstance(key, str) and is_own(key)
        impressions.append(Impression(start, reader, list(shown), [at is not None for at in read_at], own=own))
    return sorted(impressions, key=lambda impression: impression.at)
