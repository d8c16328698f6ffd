"""Readers, as profile has them at this very moment."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial

from sqlalchemy.exc import SQLAlchemyError

from services.common.auth.callers import revocation_key
from services.common.contracts.readers import CHANGED_PATH, STATES_PATH
from services.common.errors import UnavailableError
from services.common.http.circuit_breaker import CircuitBreaker
from services.common.http.client import ServiceClient
from services.hybrid.cache.cached_reader import CachedReader
from services.ranking.catalog.catalog import Catalog
from services.ranking.readers.reader import Reader, ReaderFeatures

# Copies are kept up to this many traces, of 72 bytes each. The rest of a copy is as large as a few dozen.
_MAX_SUMMARIES = 700_000
_OVERHEAD = 40
_MAX_FEATURES = 1_500
_ANONYMOUS = Reader()


class ReaderCache:
    """Every list asks profile, so that the last click counts; but only what has changed is sent."""

    def __init__(self, service_client: ServiceClient, catalog: Catalog) -> None:
        self._ask = partial(service_client.post_json, "profile", CHANGED_PATH)
        self._breaker = CircuitBreaker("profile", seconds=2)
        self._catalog = catalog
        self._waiting: list[tuple[str, asyncio.Future[Reader]]] = []
        self._hops: set[asyncio.Task[None]] = set()
        self._turn = asyncio.Lock()
        self._copies: OrderedDict[str, CachedReader] = OrderedDict()
        self._by_handle: dict[str, str] = {}
        self._size = 0
        self._features: dict[str, ReaderFeatures] = {}
        self._revision = catalog.revision

    async def of(self, reader: str) -> ReaderFeatures:
        """Lists that start while a call is out share the next one, which carries the first one's request id."""
        if not self._waiting:
            self._hops.add(hop := asyncio.create_task(self._hop()))
            hop.add_done_callback(self._hops.discard)
        self._waiting.append((reader, answer := asyncio.get_running_loop().create_future()))
        return self._reader_features(await answer)

    def last_known(self, reader: str | None) -> ReaderFeatures:
        """Without asking. Someone whom this replica has not served lately is a stranger."""
        copy = self._copies.get(reader or "")
        return self._reader_features(copy.reader if copy else _ANONYMOUS)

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
            down = UnavailableError("Profile's database cannot be read.", dependency="profile")
            for _, answer in waiting:
                if not answer.done():
                    answer.set_exception(down if isinstance(error, SQLAlchemyError) else error)
        else:
            for reader, answer in waiting:
                if not answer.done():
                    answer.set_result(readers[reader])

    async def _current(self, ids: list[str]) -> dict[str, Reader]:
        copies = {reader: self._copies.get(reader) or CachedReader(Reader(reader)) for reader in ids}
        versions = {reader: copy.version for reader, copy in copies.items()}
        states = await self._breaker.call(partial(self._ask, versions))
        return {reader: self._kept(copy.updated(states.get(reader))) for reader, copy in copies.items()}

    def _kept(self, copy: CachedReader) -> Reader:
        reader = copy.reader.id
        if self._copies.get(reader) is copy:
            self._copies.move_to_end(reader)
            return copy.reader
        self._drop(reader)
        if copy.version:
            self._copies[reader], self._by_handle[revocation_key(reader)] = copy, reader
            self._size += _size(copy)
            while self._size > _MAX_SUMMARIES:
                self._drop(next(iter(self._copies)))
        return copy.reader

    def _drop(self, reader: str) -> None:
        self._features.pop(reader, None)
        if copy := self._copies.pop(reader, None):
            self._size -= _size(copy)
            del self._by_handle[revocation_key(reader)]

    def _reader_features(self, reader: Reader) -> ReaderFeatures:
        if self._revision != self._catalog.revision:
            self._revision, self._features = self._catalog.revision, {}
        reader_features = self._features.get(reader.id)
        if reader_features is None or reader_features.reader is not reader:
            reader_features = ReaderFeatures(reader, self._catalog)
            if reader.id in self._copies or reader is _ANONYMOUS:
                self._features[reader.id] = reader_features
            if len(self._features) > _MAX_FEATURES:
                del self._features[next(iter(self._features))]
        return reader_features


async def fetch_readers(service_client: ServiceClient, ids: Sequence[str]) -> list[Reader]:
    """Many in one call, and not kept, so that a newsletter does not push out those who are on the site."""
    states = await service_client.post_json("profile", STATES_PATH, ids)
    return [CachedReader(Reader(reader)).updated(states.get(reader)).reader for reader in ids]


def _size(copy: CachedReader) -> int:
    return _OVERHEAD + len(copy.reader.history.keys)
