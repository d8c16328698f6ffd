from fastapi import FastAPI
from sqlalchemy import func, select

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.status import Watch
from services.common.topics import TOPICS
from services.ingest.articles import routes as article_routes
from services.ingest.articles.search import Archive
from services.ingest.feeds import routes as feed_routes
from services.ingest.tables import articles, feeds

ROUTERS = [article_routes.router, article_routes.internal, feed_routes.router]

_FAILING = select(func.count()).where(feeds.c.failures >= 3)
_WATCHES = [Watch("feeds failing", _FAILING, 0, "`broadsheet feeds list` says why. The other feeds are not held up.")]


def create_app(context: Context) -> FastAPI:
    archive = Archive(context)
    logs = [ChangeLog(topic, context.database, articles) for topic in TOPICS if topic.owner == context.service]
    return service_app(
        context, ROUTERS, parts=[archive], publishes=logs, checks=[archive.indexer.check], watches=_WATCHES
    )
