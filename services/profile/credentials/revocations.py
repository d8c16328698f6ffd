"""The list of revocations, which every service follows."""

from collections.abc import Collection

from sqlalchemy import Connection, delete

from services.common import clock
from services.common.auth.callers import eviction_key
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.changefeed.publisher import wait_for_followers
from services.common.context import ServiceContext
from services.common.contracts.topics import REVOCATIONS
from services.common.db.database import upsert
from services.profile.tables import revocations


def revoke(connection: Connection, keys: Collection[str], *, until: float | None = None) -> None:
    numbers, now = next_sequence_numbers(connection, revocations, len(keys)), clock.now()
    upsert(connection, revocations, [{"id": name, "at": now, "until": until, "seq": next(numbers)} for name in keys])


def evict_cached(connection: Connection, readers: Collection[str]) -> None:
    """Have the services drop what they hold of these readers in memory, and leave their tokens be."""
    revoke(connection, [eviction_key(reader) for reader in readers], until=clock.now() + clock.HOUR)


async def wait_until_applied(context: ServiceContext) -> None:
    """Return once every running replica has applied what was revoked."""
    await wait_for_followers(context, [REVOCATIONS])


def purge(connection: Connection) -> None:
    connection.execute(delete(revocations).where(revocations.c.until < clock.now()))
