"""Readers, as profile has them at this very moment."""

from collections import OrderedDict

from services.common.peers import Peers
from services.common.readers import STATE_PATH, ReaderState
from services.ranking.behaviour import Trace
from services.ranking.catalog import Catalog
from services.ranking.reader import Reader, Taste

_MAX_REMEMBERED = 2_000


class Tastes:
    """Every list asks profile, so that the last click counts; but a reader who has not changed is not sent again."""

    def __init__(self, peers: Peers, catalog: Catalog) -> None:
        self._peers = peers
        self._catalog = catalog
        self._remembered: OrderedDict[str, tuple[int, Taste]] = OrderedDict()

    async def of(self, reader: str | None) -> Taste:
        if reader is None:
            return Taste(Reader(), self._catalog)
        version, taste = self._remembered.get(reader) or (0, Taste(Reader(reader), self._catalog))
        if changed := await self._peers.call(
            "profile", "GET", STATE_PATH, params={"reader": reader, "version": version}
        ):
            state = ReaderState.model_validate_json(changed)
            traces = [Trace(article, read=True) for article in state.read]
            version, taste = state.version, Taste(Reader(reader, state.categories, traces), self._catalog)
        elif taste.revision != self._catalog.revision:
            taste = Taste(taste.reader, self._catalog)
        self._remembered[reader] = version, taste
        self._remembered.move_to_end(reader)
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.popitem(last=False)
        return taste
