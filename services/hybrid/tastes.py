"""Readers, as profile has them at this very moment."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
from pydantic import TypeAdapter

from services.common import clock
from services.common.peers import Peers
from services.common.readers import STATE_PATH, STATES_PATH, ReaderState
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


class Tastes:
    """Every list asks profile, so that the last click counts; but a reader who has not changed is not sent again."""

    def __init__(self, peers: Peers, catalog: Catalog) -> None:
        self._peers = peers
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
        query = {"reader": reader, "version": copy.version}
        if changed := await self._peers.call("profile", "GET", STATE_PATH, params=query):
            state = ReaderState.model_validate_json(changed)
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
