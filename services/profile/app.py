from fastapi import FastAPI

from services.common.context import Context
from services.common.service import service_app
from services.profile import routes

ROUTERS = [routes.internal, routes.router]


def create_app(context: Context) -> FastAPI:
    return service_app(context, ROUTERS)
