from sqlalchemy import delete

from services.common import clock
from services.common.context import Context
from services.common.following import follower
from services.common.jobs import Job
from services.common.topics import RENAMES
from services.hybrid import cursors
from services.hybrid.digests.store import forget_old
from services.hybrid.editorial.store import rename_categories, retire_expired
from services.hybrid.learning.rounds import retraining
from services.hybrid.settings import HybridSettings
from services.hybrid.tables import cursor_blocks


def jobs(context: Context) -> list[Job]:
    minutes = HybridSettings().retrain_minutes
    always = [
        follower(context, RENAMES, rename_categories),
        Job("forget what has expired", lambda: tidy(context), pause=clock.HOUR),
    ]
    return [*always, retraining(context, every=minutes * clock.MINUTE)] if minutes else always


def tidy(context: Context) -> None:
    with context.database.write() as connection:
        retire_expired(connection)
        forget_old(connection)
        connection.execute(delete(cursor_blocks).where(cursor_blocks.c.created_at < clock.now() - cursors.LIFETIME))
