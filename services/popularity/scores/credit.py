"""What a post is worth, so that no one account and no one pasted text can fill the chart."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Mapping

from services.common import clock

WEIGHTS = {"post": 1.0, "repost": 1.0, "like": 0.25}
_FULL_POSTS_A_DAY = 3
# As many as a text has hits.
_FULL_LINKS_A_POST = 10


def share_of_each(linked: int) -> float:
    """A post that links to a whole front page is worth no more than one that links to ten articles."""
    return _FULL_LINKS_A_POST / max(linked, _FULL_LINKS_A_POST)


def reach(*, reposts: int, likes: int) -> float:
    """Reported counts name no accounts, so the caps cannot see into them; the root keeps one post from taking over."""
    return math.sqrt(1 + reposts * WEIGHTS["repost"] + likes * WEIGHTS["like"])


class CreditLimiter:
    """Is told what has counted so far, and then credits further posts, oldest first."""

    def __init__(self) -> None:
        self.copies: Counter[tuple[int, str]] = Counter()
        self._given: defaultdict[tuple[int, str], float] = defaultdict(float)
        self._posted_at: defaultdict[int, list[float]] = defaultdict(list)

    def remember(self, given: Mapping[str, float], *, account: int, at: float) -> None:
        insort(self._posted_at[account], at)
        for article, credit in given.items():
            self._given[account, article] += credit

    def credit(self, scores: Mapping[str, float], *, account: int, wording: int | None, at: float) -> dict[str, float]:
        times = self._posted_at[account]
        # Later posts too, or an account could date each post before its last and never be capped.
        nth_today = 1 + bisect_right(times, at + clock.DAY) - bisect_left(times, at - clock.DAY)
        # The squares' sum is finite: however much an account posts, it is worth under six posts a day.
        weight = min(1.0, _FULL_POSTS_A_DAY / nth_today) ** 2
        given = {}
        for article, score in scores.items():
            nth_copy = 1 if wording is None else 1 + self.copies[wording, article]
            # An account's posts about one article are worth as much as the best of them.
            given[article] = max(0.0, score * weight / nth_copy - self._given[account, article])
            if wording is not None and given[article]:
                self.copies[wording, article] += 1
        if any(given.values()):
            self.remember(given, account=account, at=at)
        return given
