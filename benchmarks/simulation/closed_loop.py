"""One site's week under one strategy. Its lists make the log from which the next model learns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.simulation.world import DAYS, FROM_OUTSIDE, START, Visit, World, chance_of_a_look
from services.common.clock import DAY
from services.ranking.arrays import Rows
from services.ranking.offline.challenger import evaluate_challenger
from services.ranking.offline.click_log import ClickLog, Impression, ReaderEvent, StatedProfile
from services.ranking.offline.replay import Replay
from services.ranking.readers.interactions import Action
from services.ranking.readers.profile import StatedInterests
from services.ranking.strategies.context import RankingContext

Policy = Callable[[RankingContext], list[int]]


class Week(NamedTuple):
    clicks: list[float]
    """For each day, the clicks that its lists could expect. That leaves out the luck of the draw."""
    promotions: int


class ClosedLoop:
    def __init__(self, world: World, policy: Policy) -> None:
        self._world, self._policy = world, policy
        self._impressions: list[Impression] = []
        self._events: list[ReaderEvent] = []
        typed = [StatedProfile(0, str(reader), StatedInterests(each)) for reader, each in world.typed_weights()]
        self._log = ClickLog(world.articles, self._impressions, self._events, typed)
        self._replay = Replay(self._log)
        self._looks = np.zeros((world.size.readers, len(world.articles)))
        self._rows = np.zeros(0, np.intp)

    def run(self, *, retrain: bool) -> Week:
        """With `retrain`, a challenger is trained and tested each midnight."""
        ranker, clicks = self._replay.ranker, [0.0] * DAYS
        today, promotions, trained_until = 0, 0, 0.0
        for visit in self._world.visits():
            day = int((visit.at - START) // DAY)
            if retrain and day > today:
                result = evaluate_challenger(self._log, ranker.model, champion_until=trained_until)
                if result and result.won:
                    ranker.model, trained_until, promotions = result.challenger, result.trained_until, promotions + 1
            today = day
            clicks[day] += self._visit(visit)
        return Week(clicks, promotions)

    def _visit(self, visit: Visit) -> float:
        world, looks, reader = self._world, self._looks[visit.reader], str(visit.reader)
        live = world.live(visit.at)
        from_outside, which, *draws = visit.random.random(22)
        if from_outside < FROM_OUTSIDE:
            odds = world.odds(visit, live, looks[live]).cumsum()
            self._read(visit, live.item(odds.searchsorted(which * odds[-1])), visit.at - 0.001)

        shown = self._list(visit, live)
        odds, look = world.odds(visit, shown, looks[shown]), chance_of_a_look(len(shown))
        chance, looked = odds / (1 + odds), np.array(draws[: len(shown)]) < look
        clicked = looked & (np.array(draws[10 : 10 + len(shown)]) < chance)
        looks[shown] += looked
        if len(shown):
            self._impressions.append(Impression(visit.at, reader, list(map(str, shown)), clicked.tolist(), own=True))
        for article in shown[clicked].tolist():
            self._read(visit, article, visit.at, list_id="ours")
        return float(look @ chance)

    def _list(self, visit: Visit, live: Rows) -> Rows:
        replay = self._replay
        replay.advance_to(Impression(visit.at, str(visit.reader), (), ()))
        self._rows = np.append(self._rows, replay.rows(map(str, range(len(self._rows), live[-1] + 1))))
        mask = np.zeros(len(replay.catalog.live), np.bool_)
        mask[self._rows[live]] = True
        replay.catalog.set_live(mask)
        rows = self._policy(replay.context(str(visit.reader)))
        return np.array([int(replay.catalog.cards[row].id) for row in rows], np.intp)

    def _read(self, visit: Visit, article: int, at: float, list_id: str | None = None) -> None:
        self._looks[visit.reader, article] = np.inf
        action = Action(str(article), "read", at, self._world.seconds_on_page(visit, article), list_id=list_id)
        self._events.append(ReaderEvent(str(visit.reader), action))
