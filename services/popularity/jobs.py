from functools import partial

from sqlalchemy import Connection

from services.common import clock
from services.common.changefeed.follower import copy_rows, follower_job
from services.common.context import ServiceContext
from services.common.contracts.topics import ARTICLES, CLASSIFICATIONS, ClassificationChange
from services.common.jobs.runner import Job
from services.common.settings import load
from services.popularity.matching import article_store
from services.popularity.matching.matcher import Matcher
from services.popularity.posts import backlog, retention
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.settings import PopularitySettings
from services.popularity.sources.runner import run_sources
from services.popularity.tables import embeddings


def jobs(context: ServiceContext) -> list[Job]:
    recorder, kept = MentionRecorder(context.settings), load(PopularitySettings).post_retention_days * clock.DAY

    def purge() -> bool:
        with context.database.write() as connection:
            return retention.purge(connection, recorder, retention=kept)

    prepare = partial(article_store.prepare, usual_language=context.settings.language)
    return [
        follower_job(context, ARTICLES, partial(article_store.apply, recorder=recorder), prepare=prepare),
        follower_job(context, CLASSIFICATIONS, _copy_embeddings),
        Job(backlog.JOB, Matcher(context).step, eager=True),
        Job("forget old posts", purge, pause=30),
        Job("read sources", partial(run_sources, context), endless=True),
    ]


def _copy_embeddings(connection: Connection, changes: list[ClassificationChange]) -> None:
    copy_rows(connection, embeddings, changes)
