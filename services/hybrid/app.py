from fastapi import FastAPI

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.topics import DESK
from services.hybrid import embed, interests, privacy, related, routes, tables
from services.hybrid.digests import routes as digest_routes
from services.hybrid.editorial import attribution
from services.hybrid.editorial import routes as editorial_routes
from services.hybrid.learning import routes as model_routes
from services.hybrid.learning.rounds import LiveModel
from services.hybrid.lists import Lists
from services.hybrid.newsstand import Newsstand
from services.hybrid.settings import HybridSettings
from services.hybrid.studies import routes as study_routes
from services.hybrid.supply import Supply
from services.hybrid.trending import routes as trending_routes
from services.hybrid.trending.chart import Trending

ROUTERS = [
    routes.router,
    interests.router,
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


def create_app(context: Context) -> FastAPI:
    newsstand = Newsstand(HybridSettings(), context.settings)
    supply = Supply(context, newsstand)
    archive = related.Archive(context, newsstand)
    lists = Lists(context, newsstand, supply, archive)
    model = LiveModel(context, newsstand.ranker)
    return service_app(
        context,
        ROUTERS,
        parts=[newsstand, supply, archive, lists, model, Trending(context.peers, newsstand, supply.check)],
        publishes=[ChangeLog(DESK, context.database, tables.desk)],
        tasks=[newsstand.keep_time, newsstand.grow_tree, model.follow, *(mirror.run for mirror in supply.mirrors)],
        reader_caches=[lists.tastes.forget],
        checks=[mirror.check for mirror in supply.mirrors],
    )
