from fastapi import FastAPI

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.topics import TOPICS
from services.ingest.articles import routes as article_routes
from services.ingest.articles.search import Archive
from services.ingest.feeds import routes as feed_routes
from services.ingest.tables import articles

ROUTERS = [article_routes.router, article_routes.internal, feed_routes.router]


def create_app(context: Context) -> FastAPI:
    archive = Archive(context)
    logs = [ChangeLog(topic, context.database, articles) for topic in TOPICS if topic.owner == context.service]
    return service_app(context, ROUTERS, parts=[archive], publishes=logs, checks=[archive.indexer.check])
