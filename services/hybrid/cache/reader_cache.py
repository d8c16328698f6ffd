"""Caches readers and their features, and brings them up to date from the profile service for each list."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import partial

from cachetools import LRUCache
from sqlalchemy.exc import SQLAlchemyError

from services.common.auth.callers import revocation_key
from services.common.contracts.readers import CHANGED_PATH, STATES_PATH
from services.common.errors import UnavailableError
from services.common.http.circuit_breaker import CircuitBreaker
from services.common.http.client import ServiceClient
from services.hybrid.cache.cached_reader import CachedReader
from services.ranking.catalog.catalog import Catalog
from services.ranking.readers.reader import Reader, ReaderFeatures

# The cache's size is in interaction summaries, of 72 bytes each. The rest of a reader is as large as a few dozen.
_MAX_SUMMARIES = 700_000
_OVERHEAD = 40
_MAX_FEATURES = 1_500
_ANONYMOUS = Reader()


class ReaderCache:
    """Every list asks profile, so that the last click counts, but profile sends only what has changed."""

    def __init__(self, service_client: ServiceClient, catalog: Catalog) -> None:
        self._fetch_changes = partial(service_client.post_json, "profile", CHANGED_PATH)
        self._breaker = CircuitBreaker("profile", seconds=2)
        self._catalog = catalog
        self._waiting: list[tuple[str, asyncio.Future[Reader]]] = []
        self._batches: set[asyncio.Task[None]] = set()
        self._one_call = asyncio.Lock()
        # Both are keyed by `revocation_key`, which is all that an eviction knows of a reader.
        self._readers = LRUCache[str, CachedReader](_MAX_SUMMARIES, _size)
        self._features = LRUCache[str, ReaderFeatures](_MAX_FEATURES)
        self._revision = catalog.revision

    async def of(self, reader: str) -> ReaderFeatures:
        """Lists that start during a call to profile share the next call, which carries the first one's request id."""
        if not self._waiting:
            self._batches.add(batch := asyncio.create_task(self._answer_waiting()))
            batch.add_done_callback(self._batches.discard)
        self._waiting.append((reader, answer := asyncio.get_running_loop().create_future()))
        return self._features_of(await answer)

    def last_known(self, reader: str | None) -> ReaderFeatures:
        """Without asking profile. A reader who is not in the cache is anonymous."""
        cached = self._readers.get(revocation_key(reader)) if reader else None
        return self._features_of(cached.reader if cached else _ANONYMOUS)

    def evict(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._readers.pop(key, None)
            self._features.pop(key, None)

    async def _answer_waiting(self) -> None:
        try:
            # While the breaker is open, a call only probes whether profile still hangs, so others do not queue for
            # it.
            async with nullcontext() if self._breaker.is_open else self._one_call:
                # A list that starts from here on needs a new call, or it could miss a click made since this one began.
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
        known = {reader: self._readers.get(revocation_key(reader)) or CachedReader(Reader(reader)) for reader in ids}
        versions = {reader: cached.version for reader, cached in known.items()}
        states = await self._breaker.call(partial(self._fetch_changes, versions))
        return {reader: self._store(cached.updated(states.get(reader))) for reader, cached in known.items()}

    def _store(self, cached: CachedReader) -> Reader:
        key = revocation_key(cached.reader.id)
        if self._readers.get(key) is not cached:
            self.evict([key])
            if cached.version:
                with suppress(ValueError):  # one reader who is larger than the whole cache
                    self._readers[key] = cached
        return cached.reader

    def _features_of(self, reader: Reader) -> ReaderFeatures:
        if self._revision != self._catalog.revision:
            self._revision, self._features = self._catalog.revision, LRUCache(_MAX_FEATURES)
        features = self._features.get(key := revocation_key(reader.id))
        if features is None or features.reader is not reader:
            features = ReaderFeatures(reader, self._catalog)
            if key in self._readers or reader is _ANONYMOUS:
                self._features[key] = features
        return features


async def fetch_readers(service_client: ServiceClient, ids: Sequence[str]) -> list[Reader]:
    """Many in one call. They are not cached, so that a newsletter does not evict those who are on the site."""
    states = await service_client.post_json("profile", STATES_PATH, ids)
    return [CachedReader(Reader(reader)).updated(states.get(reader)).reader for reader in ids]


def _size(cached: CachedReader) -> int:
    return _OVERHEAD + len(cached.reader.history.keys)
