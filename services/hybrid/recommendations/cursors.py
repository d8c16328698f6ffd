"""A cursor names the articles that were served, so any replica can carry on however the ranking has moved.

A URL has room for only so many articles. The rest are stored in SQL as linked blocks, and the cursor names the last.
"""

import asyncio
import base64
import hmac
import struct
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from services.common import clock
from services.common.auth.callers import Signer
from services.common.auth.rate_limits import RateLimiter
from services.common.context import ServiceContext
from services.common.db.database import Database, upsert
from services.common.errors import InvalidError
from services.hybrid.cache.filter_index import ItemData
from services.hybrid.tables import cursor_blocks
from services.ranking.arrays import Mask, cached_hash
from services.ranking.catalog.catalog import Catalog

Served = NDArray[np.int64]
"""A row for each article: the hashes of its id, and of its story at the time."""

NOTHING: Served = np.zeros((0, 2), np.int64)
LIFETIME = clock.DAY
MAX_LENGTH = 3_000
# Articles, at 16 bytes each, for one reader or address.
STORED_PER_DAY = 500_000
_MAX_CARRIED = 120
_LOW_BITS = 0xFFFF
_NO_BLOCK = bytes(16)
_HEAD = struct.Struct("<I16s")
_NAMES = itemgetter("id", "story")
_MAC_SIZE = 12


def served_of(items: Sequence[ItemData]) -> Served:
    return np.fromiter(map(cached_hash, chain.from_iterable(map(_NAMES, items))), np.int64).reshape(-1, 2)


def adding(served: Served, items: Sequence[ItemData]) -> Served:
    return np.concatenate([served, served_of(items)]) if items else served


def among(hashes: NDArray[np.int64], wanted: NDArray[np.int64]) -> Mask:
    """`np.isin`, after a table of low bits has ruled out nearly all of the hashes."""
    table = np.zeros(_LOW_BITS + 1, np.bool_)
    table[wanted & _LOW_BITS] = True
    found = table.take(hashes & _LOW_BITS)
    found[found] = np.isin(hashes[found], wanted)
    return found


def packed(served: Served) -> bytes:
    return served.astype("<i8", copy=False).tobytes()


def unpacked(data: bytes) -> Served:
    return np.frombuffer(data, "<i8").reshape(-1, 2)


def stories_of(served: Served, catalog: Catalog) -> NDArray[np.int64]:
    """Stories merge and split, so each article counts for the one that it is in now, or was in when it left."""
    keys, stories_then = served.T
    here = np.flatnonzero(among(catalog.key, keys))
    # A request may name any article, and leaving out an embargoed one's story would give its subject away.
    here = here[~catalog.embargoed[here]]
    return np.concatenate([catalog.story[here], stories_then[~np.isin(keys, catalog.key[here])]])


class Cursor(NamedTuple):
    """The default is the top of a list."""

    place: int = 0
    block: bytes = _NO_BLOCK
    carried: Served = NOTHING
    stored: Served = NOTHING

    @property
    def served(self) -> Served:
        return np.concatenate([self.stored, self.carried]) if len(self.stored) else self.carried


class CursorStore:
    """Cursors are signed, so a chain of blocks holds only what we served, each article once."""

    def __init__(self, context: ServiceContext) -> None:
        self._database = context.database
        self._key = Signer(context.settings).key_for("cursors")
        self._quota = RateLimiter(STORED_PER_DAY, clock.DAY, "long lists today")

    async def read(self, text: str | None) -> Cursor:
        if not text:
            return Cursor()
        cursor = self._decode(text)
        if cursor.block == _NO_BLOCK:
            return cursor
        stored = await self._database.read_async(lambda connection: _load(connection, cursor.block))
        return cursor._replace(stored=stored)

    async def write(self, earlier: Cursor, page: Served, *, place: int, origin: str | None = None) -> str:
        """What has to be stored counts against the quota of `origin`, which a server key does not have."""
        block, carried = earlier.block, packed(earlier.carried) + packed(page)
        if (count := len(earlier.carried) + len(page)) > _MAX_CARRIED:
            if origin:
                self._quota.spend(origin, count)
            block, carried = await asyncio.to_thread(_store, self._database, block, carried), b""
        data = _HEAD.pack(min(place, 2**31), block) + carried
        return base64.urlsafe_b64encode(self._mac(data) + data).decode().rstrip("=")

    def _decode(self, text: str) -> Cursor:
        with suppress(ValueError):
            whole = base64.b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
            mac, data = whole[:_MAC_SIZE], whole[_MAC_SIZE:]
            if hmac.compare_digest(mac, self._mac(data)):
                place, block = _HEAD.unpack_from(data)
                return Cursor(place, block, unpacked(data[_HEAD.size :]))
        raise InvalidError("should be a `next_cursor` from an earlier reply", field="cursor")

    def _mac(self, data: bytes) -> bytes:
        return blake2b(data, key=self._key, digest_size=_MAC_SIZE).digest()


def _store(database: Database, previous: bytes, served: bytes) -> bytes:
    """A block is named by its content, so a retry stores nothing new, and it says nothing of whose list it was."""
    block = blake2b(previous + served, digest_size=len(_NO_BLOCK)).digest()
    with database.write() as connection:
        row = {"id": block, "previous": previous, "served": served, "created_at": clock.now()}
        upsert(connection, cursor_blocks, [row])
    return block


def _load(connection: Connection, last: bytes) -> Served:
    linked = select(cursor_blocks).where(cursor_blocks.c.id == last).cte(recursive=True)
    linked = linked.union_all(select(cursor_blocks).join(linked, cursor_blocks.c.id == linked.c.previous))
    blocks = connection.execute(select(linked.c.previous, linked.c.served)).all()
    if not any(block.previous == _NO_BLOCK for block in blocks):
        raise InvalidError("is more than a day old; start again from the first page", field="cursor")
    return unpacked(b"".join(block.served for block in blocks))
