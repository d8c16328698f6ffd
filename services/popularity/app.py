from fastapi import FastAPI
from sqlalchemy import func, select

from services.common.context import Context
from services.common.service import service_app
from services.common.status import Watch
from services.popularity import backlog, routes, totals
from services.popularity.sources import routes as source_routes
from services.popularity.tables import sources

ROUTERS = [routes.router, routes.internal, source_routes.router]

_FAILING = select(func.count()).where(sources.c.status.in_(["retrying", "unauthorized", "out_of_budget"]))
_SAFE = "They are safe. If this keeps growing, give Solr and popularity more CPU."
_WATCHES = [
    Watch("posts waiting", backlog.LENGTH, 100_000, _SAFE),
    Watch("sources failing", _FAILING, 0, "`broadsheet sources list` says why."),
]


def create_app(context: Context) -> FastAPI:
    return service_app(context, ROUTERS, publishes=[totals.change_log(context)], watches=_WATCHES)
