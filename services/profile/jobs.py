"""Background jobs: following articles, their categories and category renames, and deleting expired data."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select, update

from services.common import clock
from services.common.changefeed.follower import copy_rows, follower_job
from services.common.context import ServiceContext
from services.common.contracts.topics import CARDS, CLASSIFICATIONS, RENAMES, CardChange, ClassificationChange
from services.common.db.lookups import MAX_BOUND_VALUES
from services.common.jobs.runner import Job
from services.profile.events import event_store
from services.profile.privacy import retention
from services.profile.readers import category_renames, released
from services.profile.settings import ProfileSettings
from services.profile.tables import articles, classifications


def jobs(context: ServiceContext) -> list[Job]:
    settings = ProfileSettings()
    # Often enough that nothing outstays its period by more than a small part of it.
    periods = (settings.guest_idle_days, settings.event_retention_days or settings.guest_idle_days)
    pause = min(max(min(periods) * clock.DAY / 10, 1), clock.HOUR)
    return [
        follower_job(context, CARDS, _copy_cards),
        follower_job(context, CLASSIFICATIONS, _copy_classifications),
        follower_job(context, RENAMES, category_renames.rename),
        Job("lift embargoes", lambda: _lift_embargoes(context)),
        Job("retention", lambda: retention.sweep(context, settings), pause=pause),
    ]


def _copy_cards(connection: Connection, changes: list[CardChange]) -> None:
    copy_rows(connection, articles, changes)
    for change in changes:
        if change.replaced_by:
            event_store.move(connection, change.id, change.replaced_by)
    _recategorise(connection, [change.id for change in changes])


def _copy_classifications(connection: Connection, changes: list[ClassificationChange]) -> None:
    def top(change: ClassificationChange) -> dict[str, Any]:
        category = max(change.categories, key=change.categories.__getitem__)
        return {"top_category": category, "confidence": change.categories[category]}

    copy_rows(connection, classifications, changes, derive=top)
    _recategorise(connection, [change.id for change in changes])


def _lift_embargoes(context: ServiceContext) -> None:
    """What readers did with an article under embargo counts from now on. No change announces the moment."""
    passed = articles.c.embargo_until <= clock.now()
    with context.database.read() as connection:
        lifted = connection.scalars(select(articles.c.id).where(passed).limit(MAX_BOUND_VALUES)).all()
    if lifted:
        with context.database.write() as connection:
            connection.execute(update(articles).where(articles.c.id.in_(lifted), passed).values(embargo_until=None))
            _recategorise(connection, lifted)


def _recategorise(connection: Connection, ids: Collection[str]) -> None:
    event_store.recategorise(connection, released.categories_of(connection, ids))
