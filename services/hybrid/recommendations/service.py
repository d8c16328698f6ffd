"""Makes a reader's lists: asks the other services for what is not in memory, and does without what they cannot give."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from services.common import clock
from services.common.auth.list_ids import ListSigner
from services.common.context import ServiceContext
from services.common.errors import NotFoundError, UnavailableError
from services.common.http.circuit_breaker import CircuitBreaker
from services.common.solr.core import SolrCore
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.filter_index import ItemData
from services.hybrid.cache.reader_cache import ReaderCache
from services.hybrid.cache.sync import CacheSync
from services.hybrid.filters import check_categories
from services.hybrid.learning.retraining import LiveModel
from services.hybrid.recommendations import cursors
from services.hybrid.recommendations.list_builder import ListBuilder
from services.hybrid.recommendations.list_spec import ListSpec
from services.hybrid.recommendations.related import MOST_RELATED, RelatedSearch
from services.hybrid.recommendations.solr_scores import personal_scores
from services.ranking.readers.reader import ReaderFeatures


class RecommendationService:
    def __init__(
        self,
        context: ServiceContext,
        article_cache: ArticleCache,
        cache_sync: CacheSync,
        related_search: RelatedSearch,
        live_model: LiveModel,
    ) -> None:
        self.reader_cache = ReaderCache(context.service_client, article_cache.catalog)
        self.list_signer = ListSigner(context.settings)
        self._cursors, self._service_client = cursors.CursorStore(context), context.service_client
        self._article_cache = article_cache
        self._cache_sync = cache_sync
        self._related_search = related_search
        self._live_model = live_model
        self._categories_core = SolrCore("categories", context.settings, timeout=5)
        self._solr_breaker = CircuitBreaker("solr", seconds=2)

    async def page(
        self,
        reader: str | None,
        specs: Sequence[ListSpec],
        *,
        article: str | None = None,
        cursor: str | None = None,
        origin: str | None = None,
    ) -> list[dict[str, Any]]:
        """A `Recommendations` for each spec. They share the request's filters."""
        if filters := specs[0].filters:
            await check_categories(filters.category, self._article_cache.catalog, self._service_client)
        unavailable = self._cache_sync.unavailable_services()
        earlier = await self._cursors.read(cursor)
        wanted = sum(spec.limit for spec in specs if spec.strategy_class.needs_article)
        related = await self._related(article, wanted + earlier.place, unavailable) if wanted and article else []
        reader_features = await self._reader_features(reader, unavailable)
        if reader:
            specs = [spec.with_model(self._live_model.assignment(reader)) for spec in specs]
        builders = [ListBuilder(self._article_cache, spec, reader_features, start=earlier.place) for spec in specs]
        served = earlier.served
        if article:
            served = cursors.adding(served, [{"id": article, "story": article}])
        # A chart keeps its true order, so it is filled as if it were alone on the page.
        groups = [[each] for each in builders if each.spec.is_chart]
        groups.append([each for each in builders if not each.spec.is_chart])
        on_page: dict[ListBuilder, cursors.Served] = {}
        for group in groups:
            filled = await self._fill(group, served, reader_features, article, related, unavailable)
            on_page |= dict.fromkeys(group, filled[len(earlier.stored) + len(earlier.carried) :])
        return [
            await self._reply(builder, reader, origin, earlier, on_page[builder], unavailable) for builder in builders
        ]

    async def _fill(
        self,
        builders: Sequence[ListBuilder],
        served: cursors.Served,
        reader_features: ReaderFeatures,
        article: str | None,
        related: list[ItemData],
        unavailable: set[str],
    ) -> cursors.Served:
        """Fills lists with no story in two of them, and returns `served` with their items added."""
        # Pins go first, or an earlier list could take a story that an editor pinned in a later one.
        for builder in builders:
            builder.pin(served)
            served = cursors.adding(served, [item for _, item in builder.pinned])
        for builder in builders:
            if builder.spec.strategy_class.needs_article and article:
                builder.fill_from_archive(related, served)
            elif builder.spec.strategy_class.scores_in_solr and not builder.spec.placement:
                await self._fill_from_solr(builder, reader_features, served, unavailable)
            else:
                builder.fill(served, article=article)
            served = cursors.adding(served, builder.body)
        return served

    async def _reply(
        self,
        builder: ListBuilder,
        reader: str | None,
        origin: str | None,
        earlier: cursors.Cursor,
        on_page: cursors.Served,
        unavailable: set[str],
    ) -> dict[str, Any]:
        spec, items, cursor = builder.spec, builder.items, None
        if builder.more:
            place = earlier.place + len(items)
            try:
                cursor = await self._cursors.write(earlier, on_page, place=place, origin=origin)
            except SQLAlchemyError:
                unavailable.add("database")
        return {
            "id": self.list_signer.sign(spec.new_id(), reader, items),
            "placement": spec.name,
            "title": spec.placement.title if spec.placement else "",
            "experiment": spec.experiment,
            "variant": spec.variant,
            "strategy": spec.strategy,
            "window": builder.window,
            "fallback": bool(unavailable),
            "unavailable": sorted(unavailable),
            "items": items,
            "next_cursor": cursor,
        }

    async def _reader_features(self, reader: str | None, unavailable: set[str]) -> ReaderFeatures:
        if reader:
            try:
                return await self.reader_cache.of(reader)
            except UnavailableError:
                unavailable.add("profile")
        return self.reader_cache.last_known(reader)

    async def _related(self, article: str, wanted: int, unavailable: set[str]) -> list[ItemData]:
        try:
            # Some will be filtered out, read already or in another list.
            return await self._related_search.related(article, min(10 + 2 * wanted, MOST_RELATED), unavailable)
        except NotFoundError:
            return []  # the page may be up before its article is pushed, and its other lists must not fail

    async def _fill_from_solr(
        self, builder: ListBuilder, reader_features: ReaderFeatures, served: cursors.Served, unavailable: set[str]
    ) -> None:
        """Fetch more of Solr's top scores until skipping read and duplicate articles cannot hide a better one."""
        catalog, rows = self._article_cache.catalog, 100 + 2 * (builder.spec.limit + len(served))
        searchable = self._article_cache.visible() if builder.needs_older_articles else catalog.live
        since = catalog.published.min(where=searchable, initial=clock.now())
        query = partial(personal_scores, self._categories_core, reader_features.reader.categories, since=since)
        try:
            while True:
                scores = await self._solr_breaker.call(partial(asyncio.to_thread, query, rows=rows))
                builder.fill(served, scores)
                if len(scores) < rows or (builder.more and builder.body[-1]["score"] > min(scores.values())):
                    return
                rows *= 8
        except UnavailableError:
            unavailable.add("solr")
            builder.fill(served)
