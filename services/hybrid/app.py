from typing import Any

from fastapi import FastAPI

from services.common.context import Context
from services.common.following import Mirror
from services.common.service import service_app
from services.common.topics import CARDS, CLASSIFICATIONS, POPULARITY, TALLIES
from services.hybrid import interests, privacy, related, routes
from services.hybrid.learning import routes as model_routes
from services.hybrid.learning.rounds import LiveModel
from services.hybrid.lists import Lists
from services.hybrid.newsstand import Newsstand
from services.hybrid.settings import HybridSettings
from services.hybrid.trending import routes as trending_routes
from services.hybrid.trending.chart import Trending

ROUTERS = [routes.router, privacy.router, interests.router, related.router, model_routes.router, trending_routes.router]


def create_app(context: Context) -> FastAPI:
    settings = HybridSettings()
    newsstand = Newsstand(settings, context.settings)
    cards = Mirror(context, CARDS, newsstand.apply_cards)
    mirrors: list[Mirror[Any]] = [
        cards,
        Mirror(context, CLASSIFICATIONS, newsstand.apply_classifications, after=cards),
        Mirror(context, POPULARITY, newsstand.apply_popularity, after=cards),
        Mirror(context, TALLIES, newsstand.apply_tallies, after=cards),
    ]
    model = LiveModel(context, newsstand.ranker)
    lists = Lists(context, settings, newsstand, cards.check)
    return service_app(
        context,
        ROUTERS,
        parts=[
            lists,
            newsstand,
            model,
            related.Archive(context),
            Trending(context.peers, newsstand, cards.check),
        ],
        tasks=[newsstand.keep_time, newsstand.grow_tree, model.follow, *(mirror.run for mirror in mirrors)],
        reader_caches=[lists.tastes.forget],
        checks=[mirror.check for mirror in mirrors],
    )
