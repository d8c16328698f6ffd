"""Walk through a log in time order, and rebuild what the ranker would have known at each impression."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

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
    """Call `advance_to` for the impressions that matter, in time order, and then `reader_features` or `context`.

    Nothing of an impression's own moment or later has been applied by then, and not even its articles are known
    until `rows` is asked for them. The log's sequences may grow meanwhile.
    """

    def __init__(self, log: ClickLog) -> None:
        self.catalog = Catalog()
        self.ranker = Ranker(self.catalog)
        self._log = log
        self._impressions_done = self._events_done = 0
        self._stated_profiles = deque(log.stated_profiles)
        self._social = deque(log.social)
        self._reader_logs: defaultdict[str, ReaderLog] = defaultdict(ReaderLog)
        self._last_shown = np.zeros(2 * len(log.articles) + 64)
        self._last_read: dict[tuple[str, str], float] = {}
        self._now = 0.0

    def advance_to(self, impression: Impression) -> None:
        """It need not be one of the log's own."""
        impressions = self._log.impressions
        while self._impressions_done < len(impressions) and impressions[self._impressions_done].at < impression.at:
            self._show(impressions[self._impressions_done])
            self._impressions_done += 1
        self._advance(impression.at)
        self._add_undated_reads(impression)
        self.catalog.set_live(self._last_shown[: len(self.catalog.live)] > max(self._now - LIVE_SPAN, 0))

    def add_live(self, rows: Rows) -> None:
        """Until the next `advance_to`, which leaves live only what the site showed in the three days before."""
        live = self.catalog.live.copy()
        live[rows] = True
        self.catalog.set_live(live)

    def rows(self, articles: Iterable[str]) -> Rows:
        return np.array([self._row(article) for article in articles], np.intp)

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
            categories=profile.categories,
            correction=profile.correction,
            has_stated_interests=stated.any,
            overridden_until=stated.overridden_until,
        )
        return reader_features

    def context(self, reader: str) -> RankingContext:
        """Popularity comes from recent reads and social posts."""
        catalog = self.catalog
        context = self.ranker.context(self.reader_features(reader), self._now)
        live, popularity = context.live_articles.rows, np.zeros(len(catalog.live))
        posts, reads = catalog.social[live], reads_part(catalog.counts, live)
        popularity[live] = posts / full_posts_score(posts.max(initial=0), reads) + reads
        catalog.set_popularity(popularity, social=catalog.social)
        return context

    def _show(self, impression: Impression) -> None:
        self._advance(impression.at)
        self._add_undated_reads(impression)
        rows = self.rows(impression.articles)
        self._last_shown[rows] = impression.at
        self.catalog.counts.add(rows, one_view(len(rows)), impression.at)
        for article in impression.articles:
            self._reader_logs[impression.reader].record(Action(article, "shown", impression.at))

    def _advance(self, now: float) -> None:
        catalog = self.catalog
        if self._log.social:
            self._add_social_until(now)
        self._now = now
        events = self._log.events
        while self._events_done < len(events) and events[self._events_done].action.at < now:
            reader, action = events[self._events_done]
            self._events_done += 1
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
