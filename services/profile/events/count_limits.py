"""How much one reader, or the guests of one network together, may add to articles' counts in a day."""

from collections import Counter

from services.common import clock
from services.common.auth.rate_limits import RateLimiter
from services.ranking.readers.weight_limits import DAILY_COUNTS_PER_ARTICLE, MAX_SHARE

# Over all articles. A busy site allows `MAX_SHARE` of its day's count, where that is more.
DAILY_COUNTS = {"read": 30, "shown": 300}


class CountLimiter:
    def __init__(self) -> None:
        self._by_article = {kind: RateLimiter(count, clock.DAY) for kind, count in DAILY_COUNTS_PER_ARTICLE.items()}
        self._day = 0.0
        self._by_origin: Counter[tuple[str, str]] = Counter()
        self._of_site: Counter[str] = Counter()

    def admits(self, origin: str | None, article: str, kind: str) -> bool:
        """Whether a view or a read counts. `origin` is None for a server key's, which always does."""
        if (today := clock.now() // clock.DAY) != self._day:
            self._day, self._by_origin, self._of_site = today, Counter(), Counter()
        if origin:
            # This comes first, so that no origin can push the others out of the limiter by naming many articles.
            if self._by_origin[origin, kind] >= max(DAILY_COUNTS[kind], MAX_SHARE * self._of_site[kind]):
                return False
            if self._by_article[kind].try_spend((origin, article)):
                return False
            self._by_origin[origin, kind] += 1
        self._of_site[kind] += 1
        return True
