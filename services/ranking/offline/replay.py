"""Walk through a log in time order, and rebuild what the ranker would have known at each impression."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np

from services.common.clock import DAY
from services.ranking.arrays import Rows
from services.ranking.catalog.catalog import Catalog
from services.ranking.catalog.decayed_counts import one_read, one_view
from services.ranking.catalog.post_popularity import full_posts_score
from services.ranking.catalog.read_popularity import reads_part
from services.ranking.offline.click_log import ClickLog, Impression
from services.ranking.ranker import Ranker
from services.ranking.readers.history import History
from services.ranking.readers.interactions import Action, evidence, summarise
from services.ranking.readers.profile import StatedInterests, category_profile
from services.ranking.readers.reader import Reader, ReaderFeatures
from services.ranking.strategies.context import RankingContext

LIVE_SPAN = 3 * DAY
UNDATED_HISTORY_SPAN = 14 * DAY


class ReaderLog:
    """What one reader has done so far: the replay's counterpart of their rows in the profile service."""

    def __init__(self) -> None:
        self.stated = StatedInterests()
        self.undated_reads: Sequence[str] = ()
        self._actions: dict[str, list[Action]] = {}
        self._changed: set[str] = set()
        self._history = History()

    def record(self, action: Action) -> None:
        self._actions.setdefault(action.article, []).append(action)
        self._changed.add(action.article)

    def has_read(self, article: str) -> bool:
        return any(action.kind == "read" for action in self._actions.get(article, ()))

    def history(self, now: float) -> History:
        changed, self._changed = self._changed, set()
        self._history, _ = self._history.updated([summarise(self._actions[article]) for article in changed], now)
        return self._history


class Replay:
    """Iterate over it, and call `reader_features` or `context` for the impressions that matter.

    Nothing of an impression's own moment or later has been applied by then, except that its articles exist.
    """

    def __init__(self, log: ClickLog) -> None:
        self.catalog = Catalog()
        self.ranker = Ranker(self.catalog)
        self._log = log
        self._events = deque(log.events)
        self._stated_profiles = deque(log.stated_profiles)
        self._social = deque(log.social)
        self._pending_views: deque[tuple[Impression, Rows]] = deque()
        self._reader_logs: defaultdict[str, ReaderLog] = defaultdict(ReaderLog)
        self._last_shown = np.zeros(2 * len(log.articles) + 64)
        self._last_read: dict[tuple[str, str], float] = {}
        self._now = 0.0

    def __iter__(self) -> Iterator[tuple[Impression, Rows]]:
        for impression in self._log.impressions:
            self._advance(impression.at)
            self._add_undated_reads(impression)
            rows = np.array([self._row(article) for article in impression.articles], np.intp)
            self._last_shown[rows] = impression.at
            yield impression, rows
            self._pending_views.append((impression, rows))

    def reader_features(self, reader: str) -> ReaderFeatures:
        catalog, reader_log = self.catalog, self._reader_logs[reader]
        reader_features = ReaderFeatures(Reader(reader, history=reader_log.history(self._now)), catalog)
        categories, stated = catalog.categories.take(reader_features.rows, axis=0), reader_log.stated

        def behaviour(after: float | None) -> dict[str, float]:
            sums = evidence(reader_features.columns, self._now, after=after) @ categories
            return dict(zip(catalog.category_codes.names, sums.tolist(), strict=True))

        later = {} if stated.overridden_until is None else behaviour(stated.overridden_until)
        profile = category_profile(stated, behaviour(None), later)
        reader_features.reader = reader_features.reader._replace(
            categories=profile.categories, correction=profile.correction
        )
        return reader_features

    def context(self, reader: str) -> RankingContext:
        """Live articles are those that the site showed lately. Popularity comes from recent reads and social posts."""
        catalog = self.catalog
        catalog.set_live(self._last_shown[: len(catalog.live)] > max(self._now - LIVE_SPAN, 0))
        context = self.ranker.context(self.reader_features(reader), self._now)
        live, popularity = context.live_articles.rows, np.zeros(len(catalog.live))
        posts, reads = catalog.social[live], reads_part(catalog.counts, live)
        popularity[live] = posts / full_posts_score(posts.max(initial=0), reads) + reads
        catalog.set_popularity(popularity, social=catalog.social)
        return context

    def _advance(self, now: float) -> None:
        catalog = self.catalog
        if self._log.social:
            self._add_social_until(now)
        self._now = now
        while self._pending_views and self._pending_views[0][0].at < now:
            impression, rows = self._pending_views.popleft()
            catalog.counts.add(rows, one_view(len(rows)), impression.at)
            for article in impression.articles:
                self._reader_logs[impression.reader].record(Action(article, "shown", impression.at))
        while self._events and self._events[0].action.at < now:
            reader, action = self._events.popleft()
            row = self._row(action.article)
            if action.kind == "read" and not self._reader_logs[reader].has_read(action.article):
                catalog.counts.add([row], one_read(), action.at)
            if action.kind == "read":
                pair = reader, action.article
                catalog.recent_reads.add(catalog.key.item(row), action.at, earlier=self._last_read.get(pair))
                self._last_read[pair] = action.at
            self._reader_logs[reader].record(action)
        while self._stated_profiles and self._stated_profiles[0].at < now:
            profile = self._stated_profiles.popleft()
            self._reader_logs[profile.reader].stated = profile.stated

    def _add_social_until(self, now: float) -> None:
        catalog, half_life = self.catalog, self._log.social_half_life
        catalog.social *= 2 ** ((self._now - now) / half_life)
        while self._social and self._social[0].at < now:
            at, article, score = self._social.popleft()
            row = self._row(article)
            catalog.social[row] += score * 2 ** ((at - now) / half_life)
        catalog.set_popularity(catalog.popularity, social=catalog.social)

    def _add_undated_reads(self, impression: Impression) -> None:
        reader_log, history = self._reader_logs[impression.reader], impression.history
        if history != reader_log.undated_reads:
            reader_log.undated_reads = history
            for place, article in enumerate(history):
                if not reader_log.has_read(article):
                    self._row(article)
                    reader_log.record(
                        Action(article, "read", impression.at - UNDATED_HISTORY_SPAN * (1 - place / len(history)))
                    )

    def _row(self, article: str) -> int:
        if article not in self.catalog.rows:
            card, categories, embedding, story = self._log.articles[article]
            self.catalog.put(card)
            self.catalog.classify(article, categories=categories, story=story, embedding=embedding)
        return self.catalog.rows[article]
