"""The mirrors that fill this replica's article cache, and which of their source services are unavailable."""

from typing import Annotated, Any

from fastapi import Depends, Request

from services.common.changefeed.follower import Mirror
from services.common.context import ServiceContext
from services.common.contracts.topics import ARTICLE_COUNTS, CARDS, CLASSIFICATIONS, EDITORIAL, POPULARITY, READ_TIMES
from services.hybrid.cache.article_cache import ArticleCache


class CacheSync:
    def __init__(self, context: ServiceContext, article_cache: ArticleCache) -> None:
        self._cards = cards = Mirror(context, CARDS, article_cache.apply_cards)
        self._editorial = Mirror(context, EDITORIAL, article_cache.apply_editorial)
        self.mirrors: list[Mirror[Any]] = [
            cards,
            self._editorial,
            Mirror(context, CLASSIFICATIONS, article_cache.apply_classifications, after=cards),
            Mirror(context, POPULARITY, article_cache.apply_popularity, after=cards),
            Mirror(context, ARTICLE_COUNTS, article_cache.apply_counts, after=cards),
            Mirror(context, READ_TIMES, article_cache.apply_read_times, after=cards),
        ]

    async def check(self) -> None:
        """A list can do without the rest, but not without the articles or the editors' blocks."""
        await self._cards.check()
        await self._editorial.check()

    def unavailable_services(self) -> set[str]:
        return {mirror.topic.owner for mirror in self.mirrors if not mirror.current}


async def loaded_cache(request: Request) -> ArticleCache:
    await request.app.state.components[CacheSync].check()
    article_cache: ArticleCache = request.app.state.components[ArticleCache]
    return article_cache


ArticleCacheDep = Annotated[ArticleCache, Depends(loaded_cache)]
