"""Popularity's counts of the talk in a window, kept until posts change them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from services.common import talk
from services.common.errors import UnavailableError
from services.common.peers import Peers
from services.hybrid.popularity import Popularity

Story = tuple[str, ...]
"""Its articles, the most talked-about first."""
Shortlist = Callable[[talk.TalkWindow], list[Story]]

# More mentions than this take too long to count for each request, so they are counted between requests.
_MANY_MENTIONS = 5000
_RECOUNT_AFTER, _TOO_OLD = 10.0, 60.0
_WINDOWS_KEPT = 8


@dataclass
class Counts:
    window: talk.TalkWindow
    changes: int = 0
    taken_at: float = field(default_factory=time.monotonic)
    stories: dict[Story, talk.StoryTalk] = field(default_factory=dict)


class Counting:
    def __init__(self, peers: Peers, popularity: Popularity) -> None:
        self._peers = peers
        self._popularity = popularity
        self._kept: dict[int, Counts] = {}
        self._recounting: asyncio.Task[None] | None = None
        # Any visitor may ask, so popularity is asked for one window at a time.
        self._turn = asyncio.Lock()

    async def count(self, hours: int, shortlist: Shortlist) -> tuple[talk.TalkWindow, dict[Story, talk.StoryTalk]]:
        """The window, and the talk about each story that `shortlist` picks from it."""
        if not (counts := self._usable(hours)):
            async with self._turn:
                counts = self._kept[hours] = self._usable(hours) or await self._take(hours)
        elif self._is_due(counts) and (self._recounting is None or self._recounting.done()):
            self._recounting = asyncio.create_task(self._recount(hours, shortlist))
        return counts.window, await self._about(counts, shortlist(counts.window))

    def _usable(self, hours: int) -> Counts | None:
        # An empty window ends now, and so is never the same twice.
        if not (kept := self._kept.get(hours)) or not kept.window.mentions:
            return None
        near_enough = kept.window.mentions > _MANY_MENTIONS and time.monotonic() - kept.taken_at < _TOO_OLD
        return kept if near_enough or kept.changes == self._popularity.changes else None

    def _is_due(self, counts: Counts) -> bool:
        return counts.changes != self._popularity.changes and time.monotonic() - counts.taken_at > _RECOUNT_AFTER

    async def _recount(self, hours: int, shortlist: Shortlist) -> None:
        with suppress(UnavailableError):
            async with self._turn:
                counts = await self._take(hours)
                await self._about(counts, shortlist(counts.window))
                self._kept[hours] = counts

    async def _take(self, hours: int) -> Counts:
        changes = self._popularity.changes
        reply = await self._peers.call("popularity", "GET", talk.WINDOW_PATH, params={"hours": hours})
        if len(self._kept) > _WINDOWS_KEPT:
            self._kept.clear()
        return Counts(talk.TalkWindow.model_validate_json(reply), changes)

    async def _about(self, counts: Counts, stories: list[Story]) -> dict[Story, talk.StoryTalk]:
        if new := [story for story in stories if story not in counts.stories]:
            asked = {"since": counts.window.since, "until": counts.window.until, "stories": new}
            reply = await self._peers.call("popularity", "POST", talk.STORIES_PATH, json=asked)
            counts.stories.update(zip(new, talk.StoriesTalk.model_validate_json(reply).stories, strict=True))
        return {story: counts.stories[story] for story in stories}
