"""Thins the site's log, so that no reader, and no network's guests, make up much of what a model learns from."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

import numpy as np

from services.common import clock
from services.ranking.offline.challenger import HELD_OUT
from services.ranking.offline.click_log import Impression, ReaderEvent
from services.ranking.readers.weight_limits import DAILY_COUNTS_PER_ARTICLE, weight_limits

_FEW_VIEWS = 100
_FEW_READS = 10
_FEW_LISTS = 3


class LogLimiter:
    """`guests` has each guest's origin, and `trusted` readers have no limit.

    Sequences are in time order, and an origin keeps its latest items.
    """

    def __init__(self, guests: Mapping[str, str], trusted: Set[str] = frozenset()) -> None:
        self._trusted = trusted
        self._guests = guests
        self._guest_origins = set(guests.values())

    def impressions(self, impressions: Sequence[Impression]) -> list[Impression]:
        """Limits views, which become articles' counts, and then the lists with a click, which become examples."""
        limits = self._limits(((each.reader, len(each.articles)) for each in impressions), few=_FEW_VIEWS)
        views, kept = Counter[str](), []
        for impression in reversed(impressions):
            origin = self._origin(impression.reader)
            if views[origin] + len(impression.articles) <= limits[origin]:
                views[origin] += len(impression.articles)
                kept.append(impression)
        return self._with_limited_clicks(kept)[::-1]

    def events(self, events: Sequence[ReaderEvent]) -> list[ReaderEvent]:
        """Limits reads, which become articles' counts. Other actions bear only on their own reader's lists."""
        reads = {(reader, action.article): action.at for reader, action in events if action.kind == "read"}
        limits = self._limits(((reader, 1) for reader, _ in reads), few=_FEW_READS)
        in_all, of_article, kept = Counter[str](), Counter[tuple[str, str, float]](), set()
        for (reader, article), at in reversed(reads.items()):
            origin = self._origin(reader)
            same_day = origin, article, at // clock.DAY
            if in_all[origin] < limits[origin] and of_article[same_day] < DAILY_COUNTS_PER_ARTICLE["read"]:
                in_all[origin] += 1
                of_article[same_day] += 1
                kept.add((reader, article))
        return [each for each in events if each.action.kind != "read" or (each.reader, each.action.article) in kept]

    def _with_limited_clicks(self, latest_first: Sequence[Impression]) -> list[Impression]:
        """The latest lists decide a challenger, so an origin is held to its share of those too."""
        clicked = [each.reader for each in latest_first if any(each.clicked)]
        limits = self._limits(((reader, 1) for reader in clicked), few=_FEW_LISTS)
        total = sum(min(count, limits[origin]) for origin, count in Counter(map(self._origin, clicked)).items())
        # An origin that may make up the whole log may make up all of its latest lists too.
        latest_limits = {
            origin: limit if limit >= total else max(HELD_OUT * limit, 1) for origin, limit in limits.items()
        }
        lists, later, kept = Counter[str](), 0, []
        for impression in latest_first:
            if any(impression.clicked):
                origin = self._origin(impression.reader)
                if lists[origin] + 1 > (latest_limits if later < HELD_OUT * total else limits)[origin]:
                    continue
                lists[origin] += 1
                later += 1
            kept.append(impression)
        return kept

    def _limits(self, amounts: Iterable[tuple[str, int]], *, few: int) -> dict[str, float]:
        sizes = defaultdict[str, int](int)
        for reader, amount in amounts:
            sizes[self._origin(reader)] += amount
        is_guest = np.array([origin in self._guest_origins for origin in sizes], np.bool_)
        limits = weight_limits(np.array(list(sizes.values()), np.int64), is_guest, few=few)
        return dict(zip(sizes, limits.tolist(), strict=True)) | dict.fromkeys(self._trusted, math.inf)

    def _origin(self, reader: str) -> str:
        return self._guests.get(reader, reader)
