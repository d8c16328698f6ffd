"""Readers, and what they have told us or done."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select, update

from services.common import clock
from services.common.changes import take_numbers
from services.common.database import insert_into
from services.common.errors import NotFoundError
from services.common.readers import ReaderState
from services.profile.models import Accepted, Event, Profile
from services.profile.tables import events, readers

_VERSION = select(readers.c.version).where(readers.c.id == bindparam("id"))


def touch(connection: Connection, ids: Collection[str]) -> None:
    """Make the readers that are new, and mark them all as changed."""
    version, now = next(take_numbers(connection, readers, 1)), clock.now()
    upsert = insert_into(connection, readers).on_conflict_do_update(index_elements=["id"], set_={"version": version})
    connection.execute(upsert, [{"id": reader, "version": version, "created_at": now} for reader in ids])


def version_of(connection: Connection, reader: str) -> int:
    """0 for a reader that we do not know."""
    return connection.scalar(_VERSION, {"id": reader}) or 0


def profile_of(connection: Connection, reader: str) -> Profile:
    categories = connection.scalar(select(readers.c.categories).where(readers.c.id == reader))
    if categories is None:
        raise NotFoundError(f'There is no reader "{reader}"; setting a profile or sending an event makes one.')
    return Profile(id=reader, categories=categories)


def set_categories(connection: Connection, reader: str, categories: Mapping[str, float]) -> Profile:
    touch(connection, [reader])
    connection.execute(update(readers).where(readers.c.id == reader).values(categories=categories))
    return profile_of(connection, reader)


def record(connection: Connection, batch: Sequence[Event]) -> Accepted:
    touch(connection, {event.reader for event in batch})
    now = clock.now()
    rows = [event.model_dump() | {"at": min(event.at or now, now)} for event in batch]
    new = connection.execute(
        insert_into(connection, events).on_conflict_do_nothing().returning(events.c.id), rows
    ).all()
    return Accepted(accepted=len(new), duplicates=len(batch) - len(new))


def state_of(connection: Connection, reader: str) -> ReaderState:
    # The version comes first: if a write lands in between, the caller merely asks again next time.
    row = connection.execute(select(readers.c.version, readers.c.categories).where(readers.c.id == reader)).first()
    if row is None:
        return ReaderState()
    read = connection.scalars(select(events.c.article).distinct().where(events.c.reader == reader)).all()
    return ReaderState(version=row.version, categories=row.categories, read=list(read))
