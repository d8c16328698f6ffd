"""Readers, as profile has them at this very moment."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from services.common.callers import handle
from services.common.errors import UnavailableError
from services.common.peers import Peers
from services.common.readers import CHANGED_PATH, STATES_PATH
from services.hybrid.breaker import Breaker
from services.hybrid.copies import Copy
from services.ranking.catalog import Catalog
from services.ranking.reader import Reader, Taste

# Copies are kept up to this many traces, of 72 bytes each. The rest of a copy is as large as a few dozen.
_ROOM = 700_000
_OVERHEAD = 40
_MAX_TASTES = 1_500
_STRANGER = Reader()


class Tastes:
    """Every list asks profile, so that the last click counts; but only what has changed is sent."""

    def __init__(self, peers: Peers, catalog: Catalog) -> None:
        self._ask = partial(peers.ask, "profile", CHANGED_PATH)
        self._breaker = Breaker("profile", seconds=2)
        self._catalog = catalog
        self._waiting: list[tuple[str, asyncio.Future[Reader]]] = []
        self._hops: set[asyncio.Task[None]] = set()
        self._turn = asyncio.Lock()
        self._copies: OrderedDict[str, Copy] = OrderedDict()
        self._by_handle: dict[str, str] = {}
        self._size = 0
        self._tastes: dict[str, Taste] = {}
        self._revision = catalog.revision

    async def of(self, reader: str) -> Taste:
        """Lists that start while a call is out share the next one, which carries the first one's request id."""
        if not self._waiting:
            self._hops.add(hop := asyncio.create_task(self._hop()))
            hop.add_done_callback(self._hops.discard)
        self._waiting.append((reader, answer := asyncio.get_running_loop().create_future()))
        return self._taste(await answer)

    def last_known(self, reader: str | None) -> Taste:
        """Without asking. Someone whom this replica has not served lately is a stranger."""
        copy = self._copies.get(reader or "")
        return self._taste(copy.reader if copy else _STRANGER)

    def forget(self, handles: Iterable[str]) -> None:
        for reader in filter(None, map(self._by_handle.get, handles)):
            self._drop(reader)

    async def _hop(self) -> None:
        try:
            # Nobody waits behind a call that only tests whether profile still hangs.
            async with nullcontext() if self._breaker.tripped else self._turn:
                # A list that starts from here on needs a new call, or it could miss a click made since this one left.
                waiting, self._waiting = self._waiting, []
                readers = await self._current([reader for reader, _ in waiting])
        except Exception as error:
            down = UnavailableError("Profile's database cannot be read.", part="profile")
            for _, answer in waiting:
                if not answer.done():
                    answer.set_exception(down if isinstance(error, SQLAlchemyError) else error)
        else:
            for reader, answer in waiting:
                if not answer.done():
                    answer.set_result(readers[reader])

    async def _current(self, ids: list[str]) -> dict[str, Reader]:
        copies = {reader: self._copies.get(reader) or Copy(Reader(reader)) for reader in ids}
        versions = {reader: copy.version for reader, copy in copies.items()}
        states = await self._breaker.call(partial(self._ask, versions))
        return {reader: self._kept(copy.updated(states.get(reader))) for reader, copy in copies.items()}

    def _kept(self, copy: Copy) -> Reader:
        reader = copy.reader.id
        if self._copies.get(reader) is copy:
            self._copies.move_to_end(reader)
            return copy.reader
        self._drop(reader)
        if copy.version:
            self._copies[reader], self._by_handle[handle(reader)] = copy, reader
            self._size += _size(copy)
            while self._size > _ROOM:
                self._drop(next(iter(self._copies)))
        return copy.reader

    def _drop(self, reader: str) -> None:
        self._tastes.pop(reader, None)
        if copy := self._copies.pop(reader, None):
            self._size -= _size(copy)
            del self._by_handle[handle(reader)]

    def _taste(self, reader: Reader) -> Taste:
        if self._revision != self._catalog.revision:
            self._revision, self._tastes = self._catalog.revision, {}
        taste = self._tastes.get(reader.id)
        if taste is None or taste.reader is not reader:
            taste = Taste(reader, self._catalog)
            if reader.id in self._copies or reader is _STRANGER:
                self._tastes[reader.id] = taste
            if len(self._tastes) > _MAX_TASTES:
                del self._tastes[next(iter(self._tastes))]
        return taste


async def readers_now(peers: Peers, ids: Sequence[str]) -> list[Reader]:
    """Many in one call, and not kept, so that a newsletter does not push out those who are on the site."""
    states = await peers.ask("profile", STATES_PATH, ids)
    return [Copy(Reader(reader)).updated(states.get(reader)).reader for reader in ids]


def _size(copy: Copy) -> int:
    return _OVERHEAD + len(copy.reader.history.keys)
