"""The hybrid service's background jobs: following category renames, purging expired rows, and retraining."""

from sqlalchemy import delete

from services.common import clock
from services.common.changefeed.follower import follower_job
from services.common.context import ServiceContext
from services.common.contracts.topics import RENAMES
from services.common.jobs.runner import Job
from services.hybrid.digests.store import purge_old
from services.hybrid.editorial.store import rename_categories, retire_expired
from services.hybrid.learning import trials
from services.hybrid.learning.retraining import retraining_job
from services.hybrid.recommendations import cursors
from services.hybrid.settings import HybridSettings
from services.hybrid.tables import cursor_blocks


def jobs(context: ServiceContext) -> list[Job]:
    minutes = HybridSettings().retrain_minutes
    always = [
        follower_job(context, RENAMES, rename_categories),
        Job("forget what has expired", lambda: purge_expired(context), pause=clock.HOUR),
        Job("review the ranking model's trial", lambda: trials.review(context), pause=clock.MINUTE),
    ]
    return [*always, retraining_job(context, every=minutes * clock.MINUTE)] if minutes else always


def purge_expired(context: ServiceContext) -> None:
    with context.database.write() as connection:
        retire_expired(connection)
        purge_old(connection)
        connection.execute(delete(cursor_blocks).where(cursor_blocks.c.created_at < clock.now() - cursors.LIFETIME))
