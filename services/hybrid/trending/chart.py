"""Ranks stories by the talk in a window."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from services.common import clock, talk
from services.common.errors import InvalidError, UnavailableError
from services.common.peers import Peers
from services.common.status import Check
from services.hybrid.models import Report
from services.hybrid.newsstand import Newsstand
from services.hybrid.stories import MAX_REPORTS
from services.hybrid.trending.models import TrendingStories

_MOST_ARTICLES_A_STORY = 200
# Counts that were this slow to get are used for ten times as long, however fast posts are arriving.
_SLOW = 0.2
_PATIENCE = 5.0


@dataclass
class _Counts:
    window: talk.TalkWindow
    changes: int = 0
    good_until: float = 0
    stories: dict[tuple[str, ...], talk.StoryTalk] = field(default_factory=dict)


class Trending:
    def __init__(self, peers: Peers, newsstand: Newsstand, check_loaded: Check) -> None:
        self._peers = peers
        self._newsstand = newsstand
        self._catalog = newsstand.catalog
        self._check_loaded = check_loaded
        self._counts: dict[int, _Counts] = {}
        # Anyone may ask, so popularity is asked one thing at a time.
        self._asking = asyncio.Lock()

    async def stories(self, hours: int, category: str | None, limit: int) -> TrendingStories:
        await self._check_loaded()
        try:
            async with asyncio.timeout(_PATIENCE), self._asking:
                code = await self._category_code(category)
                counts = await self._window(hours)
                # Adding up a story's articles overrates it, so more are counted exactly than are shown.
                await self._count(counts, self._candidates(counts.window, code)[: 2 * limit + 10])
        except (UnavailableError, TimeoutError):
            code, now = self._seen_category(category), clock.now()
            scores = {
                self._catalog.cards[row].id: self._catalog.talk[row]
                for row in np.flatnonzero(self._catalog.talk).tolist()
            }
            window = talk.TalkWindow(since=now - hours * clock.HOUR, until=now, scores=scores)
            return self._ranked(_Counts(window), code, limit).model_copy(update={"fallback": True})
        return self._ranked(counts, code, limit)

    def _seen_category(self, name: str | None) -> int | None:
        codes = {seen.casefold(): code for seen, code in self._catalog.category_codes.items() if seen}
        return None if name is None else codes.get(name.casefold(), -1)

    async def _category_code(self, name: str | None) -> int | None:
        if name is not None and self._seen_category(name) == -1:
            reply = orjson.loads(await self._peers.call("classifier", "GET", "/v1/categories"))
            names = [category["name"] for category in reply["items"]]
            if name.casefold() not in map(str.casefold, names):
                raise InvalidError(f"should be one of {', '.join(names)}", field="category")
        return self._seen_category(name)

    async def _window(self, hours: int) -> _Counts:
        kept, changes, started = self._counts.get(hours), self._newsstand.popularity.changes, time.monotonic()
        # A capped post changes no score, so even unchanged counts are kept only for a moment.
        if kept and started < kept.good_until + (kept.changes == changes) * 0.1:
            return kept
        reply = await self._peers.call("popularity", "GET", talk.WINDOW_PATH, params={"hours": hours})
        if len(self._counts) > 8:
            self._counts.clear()
        counts = self._counts[hours] = _Counts(talk.TalkWindow.model_validate_json(reply), changes)
        _took(counts, started)
        return counts

    async def _count(self, counts: _Counts, stories: list[tuple[str, ...]]) -> None:
        started, window = time.monotonic(), counts.window
        if new := [story for story in stories if story not in counts.stories]:
            asked = {"since": window.since, "until": window.until, "stories": new}
            reply = await self._peers.call("popularity", "POST", talk.STORIES_PATH, json=asked)
            counts.stories.update(zip(new, talk.StoriesTalk.model_validate_json(reply).stories, strict=True))
            _took(counts, started)

    def _candidates(self, window: talk.TalkWindow, category: int | None) -> list[tuple[str, ...]]:
        """Stories as their articles, the best first in both. Without posts, the window's new articles stand in."""
        catalog, visible, parts = self._catalog, self._newsstand.visible(), self._newsstand.popularity.parts
        top = max(window.scores.values(), default=1.0)
        worth = {
            row: score / top
            for article, score in window.scores.items()
            if (row := catalog.rows.get(article)) is not None and visible[row]
        }
        newest = catalog.published.max(where=catalog.live, initial=-np.inf)
        others = parts[:, 1:].sum(axis=1)
        new = catalog.live & (others > 0) & (catalog.published >= newest - (window.until - window.since))
        for row in {*np.flatnonzero(new).tolist(), *worth}:
            worth[row] = worth.get(row, 0) + others.item(row)
        stories = defaultdict(list)
        for row in sorted(worth, key=lambda row: (-worth[row], catalog.key.item(row))):
            stories[catalog.story.item(row)].append(row)
        chosen = [rows for rows in stories.values() if category is None or category in catalog.category[rows]]
        chosen.sort(key=lambda rows: -sum(worth[row] for row in rows))
        return [tuple(catalog.cards[row].id for row in rows[:_MOST_ARTICLES_A_STORY]) for rows in chosen]

    def _ranked(self, counts: _Counts, category: int | None, limit: int) -> TrendingStories:
        window, popularity, listings = counts.window, self._newsstand.popularity, self._newsstand.listings
        # Worked out again, because an article may have been withdrawn while we waited for the counts.
        found = {
            story: counts.stories.get(story) or talk.StoryTalk(score=window.scores.get(story[0], 0))
            for story in self._candidates(window, category)[: 2 * limit + 10]
        }
        top = max((told.score for told in found.values()), default=0) or 1
        hours = np.arange(window.since // clock.HOUR, window.until // clock.HOUR + 1) * clock.HOUR
        items: list[dict[str, Any]] = []
        for story, told in found.items():
            rows = [self._catalog.rows[article] for article in story]
            _, reads, coverage = popularity.parts[rows].max(axis=0).tolist()
            parts = {"posts": told.score / top, "reads": reads, "coverage": coverage}
            items.append(
                listings[rows[0]]
                | {
                    "also": [Report.model_validate(listings[row]) for row in rows[1 : 1 + MAX_REPORTS]],
                    "score": sum(parts.values()),
                    "popularity_parts": parts,
                    "publishers": max(1, popularity.publishers[rows].max()),
                    "mentions": sum(source.mentions for source in told.sources.values()),
                    "accounts": sum(source.accounts for source in told.sources.values()),
                    "sources": told.sources,
                    "series": [{"hour": hour, "mentions": told.by_hour.get(hour, 0)} for hour in hours.tolist()],
                }
            )
        best = sorted(items, key=lambda item: -item["score"])[:limit]
        return TrendingStories.model_validate({"items": best, "since": window.since, "until": window.until})


def _took(counts: _Counts, started: float) -> None:
    now = time.monotonic()
    counts.good_until = max(counts.good_until, now + (10 * (now - started) if now - started > _SLOW else 0))
