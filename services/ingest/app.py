from typing import Any

from fastapi import FastAPI
from sqlalchemy import func, select

from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.topics import ARTICLES, CARDS
from services.common.http.app import service_app
from services.common.http.status import StatusCount
from services.ingest.articles import routes as article_routes
from services.ingest.articles.search import ArticleSearch
from services.ingest.articles.store import CHANGES
from services.ingest.feeds import routes as feed_routes
from services.ingest.tables import articles, feeds

ROUTERS = [article_routes.router, article_routes.internal, feed_routes.router]

_FAILING = select(func.count()).where(feeds.c.failures >= 3)
_STATUS_COUNTS = [
    StatusCount("feeds failing", _FAILING, 0, "`broadsheet feeds list` says why. The other feeds are not held up.")
]


def create_app(context: ServiceContext) -> FastAPI:
    article_search = ArticleSearch(context)
    logs: list[ChangeLog[Any]] = [
        ChangeLog(ARTICLES, context.database, articles, rows=CHANGES),
        ChangeLog(CARDS, context.database, articles),
    ]
    return service_app(
        context,
        ROUTERS,
        components=[article_search],
        publishes=logs,
        checks=[article_search.indexer.check],
        status_counts=_STATUS_COUNTS,
    )
