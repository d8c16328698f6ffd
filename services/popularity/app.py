from fastapi import FastAPI
from sqlalchemy import func, select

from services.common.context import ServiceContext
from services.common.http.app import service_app
from services.common.http.status import StatusCount
from services.popularity import routes
from services.popularity.posts import backlog
from services.popularity.scores import totals
from services.popularity.sources import routes as source_routes
from services.popularity.tables import sources

ROUTERS = [routes.router, routes.internal, source_routes.router]

_FAILING = select(func.count()).where(sources.c.status.in_(["retrying", "unauthorized", "out_of_budget"]))
_BACKLOG_ADVICE = "They are safe. If this keeps growing, give Solr and popularity more CPU."
_STATUS_COUNTS = [
    StatusCount("posts waiting", backlog.LENGTH, 100_000, _BACKLOG_ADVICE),
    StatusCount("sources failing", _FAILING, 0, "`broadsheet sources list` says why."),
]


def create_app(context: ServiceContext) -> FastAPI:
    return service_app(context, ROUTERS, publishes=[totals.change_log(context)], status_counts=_STATUS_COUNTS)
