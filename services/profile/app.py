from functools import partial
from typing import Any

from fastapi import FastAPI

from services.common.changes import ChangeLog
from services.common.context import Context
from services.common.readers import CHANGED_PATH
from services.common.service import service_app
from services.common.topics import REVOCATIONS, TALLIES
from services.profile import clicks, history, internal, reporting, routes
from services.profile.accounts import administration, sessions
from services.profile.accounts.passwords import Throttle
from services.profile.credentials import keys, tokens
from services.profile.privacy import routes as privacy
from services.profile.settings import ProfileSettings
from services.profile.tables import revocations, tallies

ROUTERS = [
    internal.router,
    clicks.router,
    routes.router,
    history.router,
    reporting.router,
    privacy.router,
    tokens.router,
    keys.router,
    sessions.router,
    administration.router,
]


def create_app(context: Context) -> FastAPI:
    logs: list[ChangeLog[Any]] = [
        ChangeLog(TALLIES, context.database, tallies),
        ChangeLog(REVOCATIONS, context.database, revocations),
    ]
    settings = ProfileSettings()
    recorder = reporting.Recorder(context.database, settings)
    parts = [settings, recorder, tokens.GuestRate(settings), Throttle()]
    return service_app(
        context,
        ROUTERS,
        parts=parts,
        publishes=logs,
        tasks=[recorder.run],
        watches=[keys.watch(context.settings)],
        shortcuts={CHANGED_PATH: partial(internal.changed_readers, context)},
    )
