"""What a post is worth, so that no one account and no one pasted text can fill the chart."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Mapping

from services.common import clock

WEIGHTS = {"post": 1.0, "repost": 1.0, "like": 0.25}
_FULL_POSTS_PER_DAY = 3
# The same as the number of hits that Solr returns for a text.
_FULL_LINKS_PER_POST = 10
_MAX_REACH = 10.0


def share_of_each(linked: int) -> float:
    """A post that links to a whole front page is worth no more than one that links to ten articles."""
    return _FULL_LINKS_PER_POST / max(linked, _FULL_LINKS_PER_POST)


def reach(*, reposts: int, likes: int) -> float:
    """Reported counts name no accounts, and any server can make them up, so they raise a post only so far."""
    return min(math.sqrt(1 + reposts * WEIGHTS["repost"] + likes * WEIGHTS["like"]), _MAX_REACH)


class CreditLimiter:
    """Call `remember` with the posts that have counted so far, and then `credit` with further posts, oldest first."""

    def __init__(self) -> None:
        self.duplicates: Counter[tuple[int, str]] = Counter()
        self._given: defaultdict[tuple[int, str], float] = defaultdict(float)
        self._posted_at: defaultdict[int, list[float]] = defaultdict(list)

    def remember(self, given: Mapping[str, float], *, account: int, at: float) -> None:
        insort(self._posted_at[account], at)
        for article, credit in given.items():
            self._given[account, article] += credit

    def credit(
        self, scores: Mapping[str, float], *, account: int, fingerprint: int | None, at: float
    ) -> dict[str, float]:
        times = self._posted_at[account]
        # Later posts count too, or an account could date each post before its last and never be capped.
        nth_today = 1 + bisect_right(times, at + clock.DAY) - bisect_left(times, at - clock.DAY)
        # The squares' sum is finite: however much an account posts, it is worth under six posts a day.
        weight = min(1.0, _FULL_POSTS_PER_DAY / nth_today) ** 2
        given = {}
        for article, score in scores.items():
            nth_duplicate = 1 if fingerprint is None else 1 + self.duplicates[fingerprint, article]
            # An account's posts about one article are worth as much as the best of them.
            given[article] = max(0.0, score * weight / nth_duplicate - self._given[account, article])
            if fingerprint is not None and given[article]:
                self.duplicates[fingerprint, article] += 1
        if any(given.values()):
            self.remember(given, account=account, at=at)
        return given
