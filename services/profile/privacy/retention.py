"""Nothing about a reader is kept for ever by default: old events go, and so do idle guests."""

from sqlalchemy import Connection, delete, func, select, tuple_

from services.common import clock
from services.common.context import ServiceContext
from services.common.db.personal_data import ERASE_PATH
from services.profile.credentials import revocations
from services.profile.events import click_rates, event_store, read_times
from services.profile.readers import store
from services.profile.settings import ProfileSettings
from services.profile.tables import decayed_counts, events, interactions, invitations, readers
from services.ranking.catalog.decayed_counts import HALF_LIVES

# Small enough that live writes hardly wait behind it.
_BATCH = 1_000
# By then a count has decayed to a millionth, so followers need not be told that it was deleted.
_COUNTS_RETENTION = 20 * float(HALF_LIVES.max())


def sweep(context: ServiceContext, settings: ProfileSettings) -> bool:
    """Deletes one batch of each kind of expired data. Returns whether there may be more."""
    with context.database.write() as connection:
        revocations.purge(connection)
        connection.execute(delete(invitations).where(invitations.c.expires_at < clock.now()))
        purge_decayed_counts(connection)
        read_times.purge(connection)
    purged = purge_events(context, settings.event_retention_days) if settings.event_retention_days else 0
    return _BATCH in (purged, expire_guests(context, settings.guest_idle_days))


def purge_decayed_counts(connection: Connection) -> None:
    """Time counts back from the newest, so that an imported archive keeps its reads."""
    if (newest := connection.scalar(select(func.max(decayed_counts.c.at)))) is not None:
        connection.execute(delete(decayed_counts).where(decayed_counts.c.at < newest - _COUNTS_RETENTION))


def purge_events(context: ServiceContext, days: float) -> int:
    cutoff = clock.now() - days * clock.DAY
    saved = select(interactions).where(
        interactions.c.reader == events.c.reader, interactions.c.article == events.c.article, interactions.c.saved
    )
    # An event is never dated after its arrival, so the index on `at` finds these.
    old = select(events.c.reader, events.c.id).where(events.c.at < cutoff, events.c.arrived_at < cutoff)
    with context.database.read() as connection:
        expired = connection.execute(old.where((events.c.type != "bookmark") | ~saved.exists()).limit(_BATCH)).all()
    if expired:
        with context.database.write() as connection:
            # SQLite would scan the table for the pairs alone.
            chosen = events.c.reader.in_({row.reader for row in expired}), tuple_(*old.selected_columns).in_(expired)
            gone = connection.execute(delete(events).where(*chosen).returning(events.c.reader, events.c.article))
            pairs = {(row.reader, row.article) for row in gone}
            store.mark_changed(connection, {reader for reader, _ in pairs})
            event_store.resummarise(connection, pairs)
            click_rates.purge(connection, {reader for reader, _ in pairs}, before=cutoff)
    return len(expired)


def expire_guests(context: ServiceContext, days: float) -> int:
    """Their tokens still work, and start again from nothing."""
    idle = readers.c.guest_active_at < clock.now() - days * clock.DAY
    with context.database.read() as connection:
        guests = connection.scalars(select(readers.c.id).where(idle).limit(_BATCH)).all()
    if guests:
        context.service_client.call_blocking("hybrid", "POST", ERASE_PATH, json=guests)
        with context.database.write() as connection:
            connection.execute(delete(readers).where(readers.c.id.in_(guests), idle))
            revocations.evict_cached(connection, guests)
        context.database.overwrite_deleted()
    return len(guests)
