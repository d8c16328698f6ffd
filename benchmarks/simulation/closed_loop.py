"""One site's week under one strategy. Its lists make the log from which the next model learns."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.simulation.world import DAYS, FROM_OUTSIDE, START, Visit, World, chance_of_a_look
from services.common.clock import DAY
from services.ranking.arrays import Rows
from services.ranking.model.ranking_model import RankingModel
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
    promotions: list[float]
    """For each challenger that went live, its clicks until the next one, over its predecessor's at the same visits."""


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
        self._predecessor: RankingModel | None = None
        self._comparisons: list[NDArray[np.float64]] = []

    def run(self, *, retrain: bool) -> Week:
        """With `retrain`, a challenger is trained and tested each midnight."""
        ranker, clicks = self._replay.ranker, [0.0] * DAYS
        today, trained_until = 0, 0.0
        for visit in self._world.visits():
            day = int((visit.at - START) // DAY)
            if retrain and day > today:
                result = evaluate_challenger(self._log, ranker.model, champion_until=trained_until)
                if result and result.won:
                    self._predecessor, ranker.model, trained_until = (
                        ranker.model,
                        result.challenger,
                        result.trained_until,
                    )
                    self._comparisons.append(np.zeros(2))
            today = day
            clicks[day] += self._visit(visit)
        return Week(clicks, [float(new / old) for new, old in self._comparisons])

    def _visit(self, visit: Visit) -> float:
        world, looks, reader = self._world, self._looks[visit.reader], str(visit.reader)
        live = world.live(visit.at)
        from_outside, which, *draws = visit.random.random(22)
        if from_outside < FROM_OUTSIDE:
            odds = world.odds(visit, live, looks[live]).cumsum()
            self._read(visit, live.item(odds.searchsorted(which * odds[-1])), visit.at - 0.001)

        context = self._context(visit, live)
        shown = self._list(context)
        chance, look = self._chance(visit, shown), chance_of_a_look(len(shown))
        if self._predecessor:
            former = self._list(replace(context, model=self._predecessor))
            self._comparisons[-1] += look @ chance, chance_of_a_look(len(former)) @ self._chance(visit, former)
        looked = np.array(draws[: len(shown)]) < look
        clicked = looked & (np.array(draws[10 : 10 + len(shown)]) < chance)
        looks[shown] += looked
        if len(shown):
            self._impressions.append(Impression(visit.at, reader, list(map(str, shown)), clicked.tolist(), own=True))
        for article in shown[clicked].tolist():
            self._read(visit, article, visit.at, list_id="ours")
        return float(look @ chance)

    def _context(self, visit: Visit, live: Rows) -> RankingContext:
        replay = self._replay
        replay.advance_to(Impression(visit.at, str(visit.reader), (), ()))
        self._rows = np.append(self._rows, replay.rows(map(str, range(len(self._rows), live[-1] + 1))))
        mask = np.zeros(len(replay.catalog.live), np.bool_)
        mask[self._rows[live]] = True
        replay.catalog.set_live(mask)
        return replay.context(str(visit.reader))

    def _list(self, context: RankingContext) -> Rows:
        return np.array([int(context.catalog.cards[row].id) for row in self._policy(context)], np.intp)

    def _chance(self, visit: Visit, articles: Rows) -> NDArray[np.float64]:
        odds = self._world.odds(visit, articles, self._looks[visit.reader, articles])
        return odds / (1 + odds)

    def _read(self, visit: Visit, article: int, at: float, list_id: str | None = None) -> None:
        self._looks[visit.reader, article] = np.inf
        action = Action(str(article), "read", at, self._world.seconds_on_page(visit, article), list_id=list_id)
        self._events.append(ReaderEvent(str(visit.reader), action))
