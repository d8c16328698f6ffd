"""Each article's running sums, and the chart: the articles with the highest sums."""

import math
from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Column, Connection, delete, func, select

from services.common import clock
from services.common.changefeed.change_log import ChangeLog, next_sequence_numbers
from services.common.context import ServiceContext
from services.common.contracts.topics import POPULARITY, PopularityChange
from services.common.db.database import upsert
from services.common.db.lookups import select_in
from services.common.settings import Settings
from services.common.tables import followers
from services.popularity.models import Score
from services.popularity.posts.backlog import is_matching_again
from services.popularity.tables import articles, mentions, totals

# Taking back all that was added leaves rounding error, which must not keep an article in the chart.
_ROUNDING = 1e-9
_TOTALS = select(totals)


class Adjustments:
    """Gathers additions and subtractions, so that a transaction writes each article's row once."""

    def __init__(self, settings: Settings) -> None:
        self._rate = _decay_rate(settings)
        self._plain: defaultdict[str, float] = defaultdict(float)
        self._checked: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)

    def add_plain(self, hits: Mapping[str, float], *, sign: int = 1) -> None:
        for article, score in hits.items():
            self._plain[article] += sign * score

    def add_checked(self, article: str, credit: float, at: float) -> None:
        # A capped post earns nothing but is a mention, so its article is still published and hybrid recounts.
        self._checked[article] += [(credit, at)] if credit else []

    def save(self, connection: Connection) -> None:
        changed = self._plain.keys() | self._checked.keys()
        if not changed:
            return
        stored = {row.id: row for row in select_in(connection, _TOTALS, totals.c.id, changed)}
        rows = []
        for article, seq in zip(changed, next_sequence_numbers(connection, totals, len(changed)), strict=True):
            plain, checked = [self._plain[article]], self._checked[article]
            if before := stored.get(article):
                plain.append(before.plain)
                checked.append((before.checked, before.at))
            newest = max((at for _, at in checked), default=0.0)
            decayed = [credit * math.exp((at - newest) * self._rate) for credit, at in checked]
            rows.append({"id": article, "plain": _sum(plain), "checked": _sum(decayed), "at": newest, "seq": seq})
        upsert(connection, totals, rows)


def purge_unused(connection: Connection) -> None:
    """Deletes the rows that no post counts for any longer, once every follower has read their last change."""
    followed_to = connection.scalar(select(func.min(followers.c.position)).where(followers.c.topic == POPULARITY.name))
    mentioned = select(mentions.c.article).where(mentions.c.article == totals.c.id).exists()
    unused = delete(totals).where(totals.c.plain == 0, ~mentioned)
    connection.execute(unused if followed_to is None else unused.where(totals.c.seq <= followed_to))


def change_log(context: ServiceContext) -> ChangeLog[PopularityChange]:
    rows = select(totals.c.seq, totals.c.id, _score(context.settings).label("score"), totals.c.at)
    return ChangeLog(POPULARITY, context.database, totals, rows=rows, busy=is_matching_again)


def chart(connection: Connection, settings: Settings, limit: int) -> list[Score]:
    """Scores decay from the newest post that counts, not from now, so that an archive reads like today's news."""
    score, rate = _score(settings), 0.0 if settings.matching == "plain" else _decay_rate(settings)
    # The logarithm of the decayed score gives the same order, and does not underflow.
    log_score = (func.ln(score) + totals.c.at * rate).label("log_score")
    counting = select(totals.c.id, score.label("score"), totals.c.at).where(score > 0)
    not_withdrawn = counting.join(articles, articles.c.id == totals.c.id)
    if not (newest := connection.execute(not_withdrawn.order_by(totals.c.at.desc()).limit(1)).first()):
        return []
    # Finding which articles are withdrawn is the slow part, so it is first tried on the top of the chart alone.
    for depth in (2 * limit + 100, None):
        top = counting.add_columns(log_score).order_by(log_score.desc(), totals.c.id).limit(depth).subquery()
        best = select(top).join(articles, articles.c.id == top.c.id).order_by(top.c.log_score.desc(), top.c.id)
        if len(rows := connection.execute(best.limit(limit)).all()) == limit:
            break
    return [Score(id=row.id, score=row.score * math.exp((row.at - newest.at) * rate)) for row in rows]


def _decay_rate(settings: Settings) -> float:
    return math.log(2) / (settings.half_life_hours * clock.HOUR)


def _score(settings: Settings) -> Column[float]:
    return totals.c[settings.matching]


def _sum(parts: list[float]) -> float:
    total = sum(parts)
    return total if total > _ROUNDING * sum(map(abs, parts)) else 0.0
