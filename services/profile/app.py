from typing import Any

from fastapi import FastAPI

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.service import service_app
from services.common.topics import REVOCATIONS, TALLIES
from services.profile import internal, routes
from services.profile.tables import revocations, tallies

ROUTERS = [internal.router, routes.router]


def create_app(context: Context) -> FastAPI:
    logs: list[ChangeLog[Any]] = [
        ChangeLog(TALLIES, context.database, tallies),
        ChangeLog(REVOCATIONS, context.database, revocations),
    ]
    return service_app(context, ROUTERS, publishes=logs)
