"""Fetches a time window's mention counts from the popularity service, and caches them until posts change them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from services.common.contracts import social
from services.common.errors import UnavailableError
from services.common.http.client import ServiceClient
from services.hybrid.cache.popularity_scores import PopularityScores

StoryArticles = tuple[str, ...]
"""The ids of a story's articles, the most popular first."""
Shortlist = Callable[[social.MentionWindow], list[StoryArticles]]

# More mentions than this take too long to count for each request, so they are counted between requests.
_MANY_MENTIONS = 5000
_RECOUNT_AFTER, _TOO_OLD = 10.0, 60.0
_MAX_WINDOWS = 8


@dataclass
class WindowCounts:
    window: social.MentionWindow
    changes: int = 0
    fetched_at: float = field(default_factory=time.monotonic)
    stories: dict[StoryArticles, social.StoryMentions] = field(default_factory=dict)


class MentionCounter:
    def __init__(self, service_client: ServiceClient, popularity: PopularityScores) -> None:
        self._service_client = service_client
        self._popularity = popularity
        self._cached: dict[int, WindowCounts] = {}
        self._recounting: asyncio.Task[None] | None = None
        # Any visitor may ask, so popularity is asked for one window at a time.
        self._lock = asyncio.Lock()

    async def count(
        self, hours: int, shortlist: Shortlist
    ) -> tuple[social.MentionWindow, dict[StoryArticles, social.StoryMentions]]:
        """The window, and the mentions of each story that `shortlist` picks from it."""
        if not (counts := self._usable(hours)):
            async with self._lock:
                counts = self._cached[hours] = self._usable(hours) or await self._fetch_window(hours)
        elif self._is_due(counts) and (self._recounting is None or self._recounting.done()):
            self._recounting = asyncio.create_task(self._recount(hours, shortlist))
        return counts.window, await self._story_mentions(counts, shortlist(counts.window))

    def _usable(self, hours: int) -> WindowCounts | None:
        # An empty window ends now, and so is never the same twice.
        if not (cached := self._cached.get(hours)) or not cached.window.mentions:
            return None
        near_enough = cached.window.mentions > _MANY_MENTIONS and time.monotonic() - cached.fetched_at < _TOO_OLD
        return cached if near_enough or cached.changes == self._popularity.changes else None

    def _is_due(self, counts: WindowCounts) -> bool:
        return counts.changes != self._popularity.changes and time.monotonic() - counts.fetched_at > _RECOUNT_AFTER

    async def _recount(self, hours: int, shortlist: Shortlist) -> None:
        with suppress(UnavailableError):
            async with self._lock:
                counts = await self._fetch_window(hours)
                await self._story_mentions(counts, shortlist(counts.window))
                self._cached[hours] = counts

    async def _fetch_window(self, hours: int) -> WindowCounts:
        changes = self._popularity.changes
        reply = await self._service_client.call("popularity", "GET", social.WINDOW_PATH, params={"hours": hours})
        if len(self._cached) > _MAX_WINDOWS:
            self._cached.clear()
        return WindowCounts(social.MentionWindow.model_validate_json(reply), changes)

    async def _story_mentions(
        self, counts: WindowCounts, stories: list[StoryArticles]
    ) -> dict[StoryArticles, social.StoryMentions]:
        if new := [story for story in stories if story not in counts.stories]:
            body = {"since": counts.window.since, "until": counts.window.until, "stories": new}
            reply = await self._service_client.call("popularity", "POST", social.STORIES_PATH, json=body)
            counts.stories.update(zip(new, social.StoryMentionsReply.model_validate_json(reply).stories, strict=True))
        return {story: counts.stories[story] for story in stories}
