"""Wires the hybrid service: its routes, caches and background tasks."""

from fastapi import FastAPI

from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.topics import EDITORIAL
from services.common.http.app import service_app
from services.hybrid import embed, privacy, tables
from services.hybrid.cache.article_cache import ArticleCache
from services.hybrid.cache.sync import CacheSync
from services.hybrid.digests import routes as digest_routes
from services.hybrid.editorial import attribution
from services.hybrid.editorial import routes as editorial_routes
from services.hybrid.learning import routes as model_routes
from services.hybrid.learning.retraining import LiveModel
from services.hybrid.recommendations import interest_routes, related, routes
from services.hybrid.recommendations.service import RecommendationService
from services.hybrid.settings import HybridSettings
from services.hybrid.studies import routes as study_routes
from services.hybrid.trending import routes as trending_routes
from services.hybrid.trending.service import TrendingService

ROUTERS = [
    routes.router,
    interest_routes.router,
    related.router,
    trending_routes.router,
    embed.router,
    digest_routes.router,
    editorial_routes.placements,
    attribution.router,
    editorial_routes.rules,
    study_routes.router,
    model_routes.router,
    privacy.router,
]


def create_app(context: ServiceContext) -> FastAPI:
    article_cache = ArticleCache(HybridSettings(), context.settings)
    cache_sync = CacheSync(context, article_cache)
    related_search = related.RelatedSearch(context, article_cache)
    model = LiveModel(context, article_cache.ranker)
    recommendations = RecommendationService(context, article_cache, cache_sync, related_search, model)
    return service_app(
        context,
        ROUTERS,
        components=[
            article_cache,
            cache_sync,
            related_search,
            recommendations,
            model,
            TrendingService(context.service_client, article_cache, cache_sync.check),
        ],
        publishes=[ChangeLog(EDITORIAL, context.database, tables.editorial_settings)],
        tasks=[
            article_cache.refresh_periodically,
            article_cache.maintain_tree,
            model.follow,
            *(mirror.run for mirror in cache_sync.mirrors),
        ],
        reader_caches=[recommendations.reader_cache.evict],
        checks=[mirror.check for mirror in cache_sync.mirrors],
    )
