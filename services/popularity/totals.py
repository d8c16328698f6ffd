"""Each article's running sums, and the chart of them."""

import heapq
from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Column, Connection, select

from services.common import clock
from services.common.changes import ChangeLog, take_numbers
from services.common.context import Context
from services.common.database import upsert
from services.common.settings import Settings
from services.common.topics import POPULARITY, PopularityChange
from services.popularity.keys import look_up
from services.popularity.models import Score
from services.popularity.tables import articles, posts, totals

# Taking back all that was added leaves rounding error, which must not keep an article in the chart.
_ROUNDING = 1e-9

# Posts that are being matched again, for an article that came after them, go to the front of the queue.
AGAIN = 0


class Adjustments:
    """Gathers additions and subtractions, so that a transaction writes each article's row once."""

    def __init__(self, settings: Settings) -> None:
        self._half_life = settings.half_life_hours * clock.HOUR
        self._plain: defaultdict[str, float] = defaultdict(float)
        self._checked: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)

    def add_plain(self, hits: Mapping[str, float], *, sign: int = 1) -> None:
        for article, score in hits.items():
            self._plain[article] += sign * score

    def add_checked(self, article: str, credit: float, at: float) -> None:
        if credit:
            self._checked[article].append((credit, at))

    def save(self, connection: Connection) -> None:
        changed = self._plain.keys() | self._checked.keys()
        if not changed:
            return
        stored = {row.id: row for row in look_up(connection, select(totals), totals.c.id, changed)}
        rows = []
        for article, seq in zip(changed, take_numbers(connection, totals, len(changed)), strict=True):
            plain, checked = [self._plain[article]], self._checked[article]
            if before := stored.get(article):
                plain.append(before.plain)
                checked.append((before.checked, before.at))
            newest = max((at for _, at in checked), default=0.0)
            faded = [credit * 2 ** ((at - newest) / self._half_life) for credit, at in checked]
            rows.append({"id": article, "plain": _sum(plain), "checked": _sum(faded), "at": newest, "seq": seq})
        upsert(connection, totals, rows)


def change_log(context: Context) -> ChangeLog[PopularityChange]:
    rows = select(totals.c.seq, totals.c.id, _score(context.settings).label("score"), totals.c.at)
    return ChangeLog(POPULARITY, context.database, totals, rows=rows, busy=_matching_again)


def chart(connection: Connection, settings: Settings, limit: int) -> list[Score]:
    """Scores fade from the newest post that counts, not from now, so that an archive reads like today's news."""
    score = _score(settings)
    rows = connection.execute(
        select(totals.c.id, score, totals.c.at).join(articles, articles.c.id == totals.c.id).where(score > 0)
    ).all()
    newest = max((row.at for row in rows), default=0.0)
    rate = 0 if settings.matching == "plain" else 1 / (settings.half_life_hours * clock.HOUR)
    best = heapq.nsmallest(limit, ((-value * 2 ** ((at - newest) * rate), article) for article, value, at in rows))
    return [Score(id=article, score=-negated) for negated, article in best]


def _score(settings: Settings) -> Column[float]:
    return totals.c[settings.matching]


def _sum(parts: list[float]) -> float:
    total = sum(parts)
    return total if total > _ROUNDING * sum(map(abs, parts)) else 0.0


def _matching_again(connection: Connection) -> bool:
    unscreened = select(articles.c.id).where(~articles.c.screened).exists()
    queued = select(posts.c.id).where(posts.c.ticket == AGAIN).exists()
    return bool(connection.scalar(select(unscreened | queued)))
