"""Walk through a log in time order, and rebuild what the ranker would have known at each impression."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from services.ranking.arrays import Rows
from services.ranking.behaviour import Action, evidence, trace, with_behaviour
from services.ranking.blend import scaled_to_max
from services.ranking.catalog import Catalog
from services.ranking.history import History
from services.ranking.log import Impression, Log
from services.ranking.popularity import reads_part
from services.ranking.ranker import Ranker
from services.ranking.reader import Reader, Taste
from services.ranking.strategies.base import Ask
from services.ranking.tally import DAY, one_read, one_view

LIVE_SPAN = 3 * DAY
UNDATED_HISTORY_SPAN = 14 * DAY


class Diary:
    """What one reader has done so far: the replay's counterpart of their rows in the profile service."""

    def __init__(self) -> None:
        self.stated: Mapping[str, float] = {}
        self.recalled: Sequence[str] = ()
        self._actions: dict[str, list[Action]] = {}
        self._changed: set[str] = set()
        self._history = History()

    def note(self, action: Action) -> None:
        self._actions.setdefault(action.article, []).append(action)
        self._changed.add(action.article)

    def has_read(self, article: str) -> bool:
        return any(action.kind == "read" for action in self._actions.get(article, ()))

    def history(self, now: float) -> History:
        changed, self._changed = self._changed, set()
        self._history, _ = self._history.updated([trace(self._actions[article]) for article in changed], now)
        return self._history


class Replay:
    """Iterate over it, and call `taste` or `ask` for the impressions that matter.

    Nothing of an impression's own moment or later has been applied by then, except that its articles exist.
    """

    def __init__(self, log: Log) -> None:
        self.catalog = Catalog()
        self.ranker = Ranker(self.catalog)
        self._log = log
        self._deeds, self._statements, self._talk = deque(log.deeds), deque(log.statements), deque(log.talk)
        self._seen: deque[tuple[Impression, Rows]] = deque()
        self._diaries: defaultdict[str, Diary] = defaultdict(Diary)
        self._last_shown = np.zeros(2 * len(log.articles) + 64)
        self._now = 0.0

    def __iter__(self) -> Iterator[tuple[Impression, Rows]]:
        for impression in self._log.impressions:
            self._advance(impression.at)
            self._recall(impression)
            rows = np.array([self._row(article) for article in impression.articles], np.intp)
            self._last_shown[rows] = impression.at
            yield impression, rows
            self._seen.append((impression, rows))

    def taste(self, reader: str) -> Taste:
        catalog, diary = self.catalog, self._diaries[reader]
        categories: dict[str, float] = {}
        taste = Taste(Reader(reader, categories, diary.history(self._now)), catalog)
        behaviour = evidence(taste.numbers, self._now) @ catalog.categories.take(taste.rows, axis=0)
        by_name = dict(zip(catalog.category_codes.names, behaviour.tolist(), strict=True))
        categories |= with_behaviour(diary.stated, by_name)
        return taste

    def ask(self, reader: str) -> Ask:
        """Live articles are those that the site showed lately, and popularity is its recent reads and its talk."""
        catalog = self.catalog
        catalog.set_live(self._last_shown[: len(catalog.live)] > max(self._now - LIVE_SPAN, 0))
        ask = self.ranker.ask(self.taste(reader), self._now)
        live, popularity = ask.shelf.rows, np.zeros(len(catalog.live))
        popularity[live] = scaled_to_max(catalog.talk[live]) + reads_part(catalog.tallies, live)
        catalog.set_popularity(popularity, talk=catalog.talk)
        return ask

    def _advance(self, now: float) -> None:
        catalog = self.catalog
        if self._log.talk:
            self._talk_until(now)
        self._now = now
        while self._seen and self._seen[0][0].at < now:
            shown, rows = self._seen.popleft()
            catalog.tallies.add(rows, one_view(len(rows)), shown.at)
            for article in shown.articles:
                self._diaries[shown.reader].note(Action(article, "shown", shown.at))
        while self._deeds and self._deeds[0].action.at < now:
            reader, action = self._deeds.popleft()
            row = self._row(action.article)
            if action.kind == "read" and not self._diaries[reader].has_read(action.article):
                catalog.tallies.add([row], one_read(), action.at)
            self._diaries[reader].note(action)
        while self._statements and self._statements[0].at < now:
            statement = self._statements.popleft()
            self._diaries[statement.reader].stated = statement.categories

    def _talk_until(self, now: float) -> None:
        catalog, half_life = self.catalog, self._log.talk_half_life
        catalog.talk *= 2 ** ((self._now - now) / half_life)
        while self._talk and self._talk[0].at < now:
            at, article, score = self._talk.popleft()
            row = self._row(article)
            catalog.talk[row] += score * 2 ** ((at - now) / half_life)
        catalog.set_popularity(catalog.popularity, talk=catalog.talk)

    def _recall(self, impression: Impression) -> None:
        diary, history = self._diaries[impression.reader], impression.history
        if history != diary.recalled:
            diary.recalled = history
            for place, article in enumerate(history):
                if not diary.has_read(article):
                    self._row(article)
                    diary.note(
                        Action(article, "read", impression.at - UNDATED_HISTORY_SPAN * (1 - place / len(history)))
                    )

    def _row(self, article: str) -> int:
        if article not in self.catalog.rows:
            card, categories, embedding, story = self._log.articles[article]
            self.catalog.put(card)
            self.catalog.classify(article, categories=categories, story=story, embedding=embedding)
        return self.catalog.rows[article]
