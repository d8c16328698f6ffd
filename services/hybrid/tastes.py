"""Readers, as profile has them at this very moment."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
from pydantic import TypeAdapter

from services.common import clock
from services.common.peers import Peers
from services.common.readers import CHANGED, CHANGED_PATH, STATES_PATH, ReaderState
from services.ranking.behaviour import Trace
from services.ranking.catalog import Catalog
from services.ranking.reader import History, Reader, Taste
from services.ranking.topics import Topic, TopicKind

_MAX_REMEMBERED = 2_000
# Interests fade even while a reader does nothing.
_MAX_AGE = clock.HOUR
_STATES = TypeAdapter(list[ReaderState])


class _Copy(NamedTuple):
    reader: Reader
    version: int
    made_at: float


class _Hop:
    """Lists that start in the same turn of the event loop share one call, which carries the first one's request id."""

    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        self._known: dict[str, int] = {}
        self._next: asyncio.Task[dict[str, ReaderState]] | None = None

    async def if_changed(self, reader: str, version: int) -> ReaderState | None:
        self._known[reader] = min(version, self._known.get(reader, version))
        self._next = self._next or asyncio.create_task(self._call())
        # One list giving up must not cancel the call for the others.
        return (await asyncio.shield(self._next)).get(reader)

    async def _call(self) -> dict[str, ReaderState]:
        # A list that starts from here on needs a new call, or it could miss a click made since this one left.
        known, self._known, self._next = self._known, {}, None
        return CHANGED.validate_json(await self._peers.call("profile", "POST", CHANGED_PATH, json=known, seconds=5))


class Tastes:
    """Every list asks profile, so that the last click counts; but a reader who has not changed is not sent again."""

    def __init__(self, peers: Peers, catalog: Catalog) -> None:
        self._hop = _Hop(peers)
        self._catalog = catalog
        self._copies: OrderedDict[str, _Copy] = OrderedDict()
        self._tastes: dict[str, Taste] = {}
        self._revision = catalog.revision

    async def of(self, reader: str) -> Taste:
        self._copies[reader] = await self._current(reader)
        self._copies.move_to_end(reader)
        if len(self._copies) > _MAX_REMEMBERED:
            self._tastes.pop(self._copies.popitem(last=False)[0], None)
        return self.last_known(reader)

    def last_known(self, reader: str | None) -> Taste:
        """Without asking. Someone whom this replica has not served lately is a stranger."""
        if reader is None or (copy := self._copies.get(reader)) is None:
            return Taste(Reader(), self._catalog)
        if self._revision != self._catalog.revision:
            self._revision, self._tastes = self._catalog.revision, {}
        taste = self._tastes.get(reader)
        if taste is None or taste.reader is not copy.reader:
            taste = self._tastes[reader] = Taste(copy.reader, self._catalog)
        return taste

    def forget(self, is_gone: Callable[[str], bool]) -> None:
        for reader in list(filter(is_gone, self._copies)):
            del self._copies[reader]
            self._tastes.pop(reader, None)

    async def _current(self, reader: str) -> _Copy:
        now, copy = clock.now(), self._copies.get(reader)
        if copy is None or now - copy.made_at > _MAX_AGE:
            copy = _Copy(Reader(reader), 0, now)
        if state := await self._hop.if_changed(reader, copy.version):
            return _Copy(_reader(reader, state), state.version, now)
        return copy


async def readers_now(peers: Peers, ids: Sequence[str]) -> list[Reader]:
    """Many in one call, and not kept, so that a newsletter does not push out those who are on the site."""
    states = _STATES.validate_json(await peers.call("profile", "POST", STATES_PATH, json=ids))
    return [_reader(reader, state) for reader, state in zip(ids, states, strict=True)]


def _reader(reader: str, state: ReaderState) -> Reader:
    numbers = np.frombuffer(state.traces, "<f8").reshape(len(Trace._fields) - 1, len(state.articles))
    follows, mutes = (
        [Topic(cast(TopicKind, kind), name) for kind, name in each] for each in (state.follows, state.mutes)
    )
    return Reader(reader, state.categories, History(state.articles, numbers), follows, mutes)
