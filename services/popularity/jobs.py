from functools import partial

from sqlalchemy import Connection

from services.common import clock
from services.common.context import Context
from services.common.following import copy_rows, follower
from services.common.jobs import Job
from services.common.settings import load
from services.common.topics import ARTICLES, CLASSIFICATIONS, ClassificationChange
from services.popularity import backlog, library, retention
from services.popularity.ledger import Ledger
from services.popularity.matching import Matcher
from services.popularity.settings import PopularitySettings
from services.popularity.sources.running import run_sources
from services.popularity.tables import embeddings


def jobs(context: Context) -> list[Job]:
    ledger, kept = Ledger(context.settings), load(PopularitySettings).post_retention_days * clock.DAY

    def forget() -> bool:
        with context.database.write() as connection:
            return retention.forget(connection, ledger, retention=kept)

    prepare = partial(library.prepare, usual_language=context.settings.language)
    return [
        follower(context, ARTICLES, partial(library.apply, ledger=ledger), prepare=prepare),
        follower(context, CLASSIFICATIONS, _copy_embeddings),
        Job(backlog.JOB, Matcher(context).step, eager=True),
        Job("forget old posts", forget, pause=30),
        Job("read sources", partial(run_sources, context), endless=True),
    ]


def _copy_embeddings(connection: Connection, changes: list[ClassificationChange]) -> None:
    copy_rows(connection, embeddings, changes)
