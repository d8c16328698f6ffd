from functools import partial
from typing import Any

from fastapi import FastAPI

from services.common.auth.list_ids import ListSigner
from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.readers import CHANGED_PATH
from services.common.contracts.topics import ARTICLE_COUNTS, READ_TIMES, REVOCATIONS
from services.common.http.app import service_app
from services.profile import internal_routes
from services.profile.accounts import administration, sessions
from services.profile.accounts.passwords import Throttle
from services.profile.credentials import keys, tokens
from services.profile.events import click_rates
from services.profile.events import routes as event_routes
from services.profile.events.recorder import EventRecorder
from services.profile.privacy import routes as privacy
from services.profile.readers import history
from services.profile.readers import routes as reader_routes
from services.profile.settings import ProfileSettings
from services.profile.tables import decayed_counts, read_times, revocations

ROUTERS = [
    internal_routes.router,
    click_rates.router,
    reader_routes.router,
    history.router,
    event_routes.router,
    privacy.router,
    tokens.router,
    keys.router,
    sessions.router,
    administration.router,
]


def create_app(context: ServiceContext) -> FastAPI:
    logs: list[ChangeLog[Any]] = [
        ChangeLog(ARTICLE_COUNTS, context.database, decayed_counts),
        ChangeLog(READ_TIMES, context.database, read_times),
        ChangeLog(REVOCATIONS, context.database, revocations),
    ]
    settings = ProfileSettings()
    recorder = EventRecorder(context.database, settings, ListSigner(context.settings))
    parts = [settings, recorder, tokens.GuestRateLimiter(settings), Throttle()]
    return service_app(
        context,
        ROUTERS,
        components=parts,
        publishes=logs,
        tasks=[recorder.run],
        status_counts=[keys.signing_key_mismatches(context.settings)],
        local_handlers={CHANGED_PATH: partial(internal_routes.changed_readers, context)},
    )
