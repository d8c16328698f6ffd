"""Makes one reader's list."""

import asyncio
import os
from typing import Any

import numpy as np

from services.common import clock
from services.common.context import Context
from services.common.service import Check
from services.common.solr import Core
from services.hybrid import cursors
from services.hybrid.newsstand import Newsstand
from services.hybrid.personal import personal_scores
from services.hybrid.settings import HybridSettings
from services.hybrid.stories import Stories
from services.hybrid.tastes import Tastes
from services.ranking.catalog import Mask
from services.ranking.ranker import Pick, StrategyName, recommend
from services.ranking.reader import Taste
from services.ranking.strategies.base import Ask

DEFAULT_STRATEGY: StrategyName = "learned"


class Lists:
    def __init__(self, context: Context, settings: HybridSettings, newsstand: Newsstand, check_loaded: Check) -> None:
        self._check_loaded = check_loaded
        self._settings = settings
        self._newsstand = newsstand
        self._catalog = newsstand.catalog
        self._ranker = newsstand.ranker
        self.tastes = Tastes(context.peers, self._catalog)
        self._stories = Stories(newsstand)
        self._categories_core = Core("categories", context.settings, timeout=5)

    async def page(
        self, reader: str | None, *, strategy: StrategyName | None, alpha: float | None, limit: int, cursor: str | None
    ) -> dict[str, Any]:
        """A `Recommendations`, as plain data because that is far quicker to send."""
        await self._check_loaded()
        strategy = strategy or (DEFAULT_STRATEGY if alpha is None else "hybrid")
        served = cursors.decode(cursor)
        taste = await self.tastes.of(reader)
        # One more than was asked for shows whether there is another page.
        if strategy == "personal":
            ask, picks = await self._through_solr(taste, served, limit + 1)
        else:
            ask = self._ranker.ask(taste, clock.now(), alpha=self._settings.alpha if alpha is None else alpha)
            picks = recommend(strategy, ask, self._unserved(served), limit + 1)
        more, picks = len(picks) > limit, picks[:limit]
        served = np.append(served, self._catalog.story[[pick.row for pick in picks]].astype(np.uint32))
        return {
            "id": os.urandom(12).hex(),
            "strategy": strategy,
            "items": [self._item(ask, pick) for pick in picks],
            "next_cursor": cursors.encode(served) if more else None,
        }

    def _unserved(self, served: cursors.Served) -> Mask | None:
        return ~np.isin(self._catalog.story.astype(np.uint32), served) if len(served) else None

    async def _through_solr(self, taste: Taste, served: cursors.Served, limit: int) -> tuple[Ask, list[Pick]]:
        """Asks for ever more of Solr's best, until what was read or folded cannot have hidden a better article."""
        catalog, rows = self._catalog, 100 + 2 * (limit + len(served))
        since = catalog.published.min(where=catalog.live, initial=clock.now())
        while True:
            scores = await asyncio.to_thread(
                personal_scores, self._categories_core, taste.reader.categories, since=since, rows=rows
            )
            ask = self._ranker.ask(taste, clock.now())
            by_row = np.zeros(len(catalog.live))
            known = {catalog.rows[article]: score for article, score in scores.items() if article in catalog.rows}
            by_row[list(known)] = list(known.values())
            ask.personal = by_row[ask.shelf.rows]
            picks = recommend("personal", ask, self._unserved(served), limit)
            if len(scores) < rows or (len(picks) == limit and picks[-1].score > min(scores.values())):
                return ask, picks
            rows *= 8

    def _item(self, ask: Ask, pick: Pick) -> dict[str, Any]:
        return self._newsstand.listings[pick.row] | {
            "score": pick.score,
            "popularity": pick.popularity,
            "popularity_parts": self._newsstand.popularity.shares(pick.row, pick.popularity),
            "personal": pick.personal,
            "reason": pick.reason,
            "also": self._stories.other_reports(pick.row, ask.taste),
        }
