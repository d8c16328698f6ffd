"""Ranks stories by their social popularity in a time window."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from services.common import clock
from services.common.categories import category_key
from services.common.contracts import social
from services.common.errors import UnavailableError
from services.common.http.client import ServiceClient
from services.common.http.status import ReadinessCheck
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import MAX_REPORTS
from services.hybrid.filters import check_categories
from services.hybrid.trending.mention_counter import MentionCounter, StoryArticles
from services.hybrid.trending.models import TrendingStories

_MAX_ARTICLES_PER_STORY = 200
_TIMEOUT_SECONDS = 5.0
_UNKNOWN = -1


class TrendingService:
    def __init__(
        self, service_client: ServiceClient, article_cache: ArticleCache, check_loaded: ReadinessCheck
    ) -> None:
        self._service_client = service_client
        self._article_cache = article_cache
        self._catalog = article_cache.catalog
        self._check_loaded = check_loaded
        self._mention_counter = MentionCounter(service_client, article_cache.popularity)

    async def stories(self, hours: int, category: str | None, limit: int) -> TrendingStories:
        await self._check_loaded()
        # Adding up a story's articles overrates it, so more are counted exactly than are shown.
        shortlist = partial(self._shortlist, category=self._code_of(category), length=2 * limit + 10)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await check_categories([category] if category else [], self._catalog, self._service_client)
                return self._ranked(*await self._mention_counter.count(hours, shortlist), limit)
        except (UnavailableError, TimeoutError):
            window = self._from_memory(hours)
            estimated = {
                story: social.StoryMentions(score=window.scores.get(story[0], 0)) for story in shortlist(window)
            }
            return self._ranked(window, estimated, limit).model_copy(update={"fallback": True})

    def _code_of(self, category: str | None) -> int | None:
        codes = {category_key(seen): code for seen, code in self._catalog.category_codes.items() if seen}
        return None if category is None else codes.get(category_key(category), _UNKNOWN)

    def _from_memory(self, hours: int) -> social.MentionWindow:
        catalog, now = self._catalog, clock.now()
        posts = self._article_cache.popularity.post_scores
        scores = {catalog.cards[row].id: posts.item(row) for row in np.flatnonzero(posts).tolist()}
        return social.MentionWindow(since=now - hours * clock.HOUR, until=now, scores=scores)

    def _shortlist(self, window: social.MentionWindow, *, category: int | None, length: int) -> list[StoryArticles]:
        """The stories that may score highest. Candidates are articles with posts, and the window's new articles."""
        catalog, parts = self._catalog, self._article_cache.popularity.parts
        # The spare place at the end takes the scores of articles that are not in the cache.
        posts = np.zeros(len(catalog.live) + 1)
        posts[list(map(catalog.rows.get, window.scores, repeat(_UNKNOWN)))] = list(window.scores.values())
        others = parts[:, 1] + parts[:, 2]
        newest = catalog.published.max(where=catalog.live, initial=-np.inf)
        new = catalog.live & (others > 0) & (catalog.published >= newest - (window.until - window.since))
        candidates = new | ((posts[:-1] > 0) & self._article_cache.visible())
        if category is not None:
            candidates &= np.isin(catalog.story, catalog.story[candidates & (catalog.category == category)])
        rows = np.flatnonzero(candidates)
        stories, story = np.unique(catalog.story[rows], return_inverse=True)
        story_posts, story_others = np.bincount(story, posts[rows]), np.zeros(len(stories))
        np.maximum.at(story_others, story, others[rows])
        top = self._article_cache.popularity.full_score(story_posts.max(initial=0))
        found = []
        for best in np.argsort(-story_posts / top - story_others, kind="stable")[:length]:
            own = rows[story == best]
            own = own[np.lexsort((catalog.key[own], -posts[own] / top - others[own]))][:_MAX_ARTICLES_PER_STORY]
            found.append(tuple(catalog.cards[row].id for row in own.tolist()))
        return found

    def _ranked(
        self, window: social.MentionWindow, counted: dict[StoryArticles, social.StoryMentions], limit: int
    ) -> TrendingStories:
        known, visible, popularity = self._catalog.rows, self._article_cache.visible(), self._article_cache.popularity
        top, scored = popularity.full_score(max((mentions.score for mentions in counted.values()), default=0)), []
        for story, mentions in counted.items():
            # An article may have been withdrawn while we waited for the counts.
            if rows := [known[article] for article in story if article in known and visible[known[article]]]:
                _, reads, coverage = popularity.parts[rows].max(axis=0).tolist()
                scored.append((rows, mentions, {"posts": mentions.score / top, "reads": reads, "coverage": coverage}))
        scored.sort(key=lambda each: -sum(each[2].values()))
        starts = np.arange(window.since // clock.HOUR, window.until // clock.HOUR + 1) * clock.HOUR
        hours = {start: datetime.fromtimestamp(start, UTC) for start in starts.tolist()}
        items = [self._item(*each, hours) for each in scored[:limit]]
        return TrendingStories.model_validate({"items": items, "since": window.since, "until": window.until})

    def _item(
        self, rows: list[int], mentions: social.StoryMentions, parts: dict[str, float], hours: dict[float, datetime]
    ) -> dict[str, Any]:
        listings = self._article_cache.listings
        return listings[rows[0]] | {
            "also": [listings[row] for row in rows[1 : 1 + MAX_REPORTS]],
            "score": sum(parts.values()),
            "popularity_parts": parts,
            "publishers": max(1, self._article_cache.popularity.publishers[rows].max()),
            "mentions": sum(source.mentions for source in mentions.sources.values()),
            "accounts": sum(source.accounts for source in mentions.sources.values()),
            "sources": mentions.sources,
            "series": [{"hour": hour, "mentions": mentions.by_hour.get(start, 0)} for start, hour in hours.items()],
        }
