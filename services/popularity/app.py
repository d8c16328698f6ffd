from fastapi import FastAPI

from services.common.context import Context
from services.common.service import service_app
from services.popularity import routes, totals
from services.popularity.sources import routes as source_routes

ROUTERS = [routes.router, routes.internal, source_routes.router]


def create_app(context: Context) -> FastAPI:
    return service_app(context, ROUTERS, publishes=[totals.change_log(context)])
