from fastapi import FastAPI

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.topics import TALLIES
from services.profile import internal, routes
from services.profile.tables import tallies

ROUTERS = [internal.router, routes.router]


def create_app(context: Context) -> FastAPI:
    return service_app(context, ROUTERS, publishes=[ChangeLog(TALLIES, context.database, tallies)])
