"""The list of revocations, which every service follows."""

from collections.abc import Collection

from sqlalchemy import Connection, delete

from services.common import clock
from services.common.callers import copies_handle
from services.common.changes import take_numbers
from services.common.context import Context
from services.common.database import upsert
from services.common.publishing import settle_topics
from services.common.topics import REVOCATIONS
from services.profile.tables import revocations


def revoke(connection: Connection, handles: Collection[str], *, until: float | None = None) -> None:
    numbers, now = take_numbers(connection, revocations, len(handles)), clock.now()
    upsert(connection, revocations, [{"id": name, "at": now, "until": until, "seq": next(numbers)} for name in handles])


def drop_copies(connection: Connection, readers: Collection[str]) -> None:
    """Have the services drop what they hold of these readers in memory, and leave their tokens be."""
    revoke(connection, [copies_handle(reader) for reader in readers], until=clock.now() + clock.HOUR)


async def in_force(context: Context) -> None:
    """Return once every running replica has applied what was revoked."""
    await settle_topics(context, [REVOCATIONS])


def purge(connection: Connection) -> None:
    connection.execute(delete(revocations).where(revocations.c.until < clock.now()))
