"""Keeps a Solr core in step with its owner's SQL."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic

from services.common.changes import ChangeLog, counter
from services.common.errors import UnavailableError
from services.common.jobs import Job
from services.common.solr import Core, Document
from services.common.topics import INDEX, C

# The index holds its own position, so one that was lost, or rolled back by a crash, refills by itself.
# No article can have this id, since ids are printable.
_BOOKMARK = "\tbookmark"
_BATCH = 1000
_RECHECK_SECONDS = 2.0


def bookmark(core: Core) -> Document | None:
    """The `origin` (which database), `edition` and `position` of what the core holds."""
    found: Document | None = core.search("", handler="get", id=_BOOKMARK)["doc"]
    return found


class Indexer(Generic[C]):
    """`edition` names the way that documents are made. When it changes they are all written again, in place."""

    def __init__(self, log: ChangeLog[C], core: Core, document: Callable[[C], Document], *, edition: str = "1") -> None:
        self._log = log
        self._core = core
        self._document = document
        self._edition = edition
        self._reported: int | None = None
        self._checked_at = 0.0

    def job(self) -> Job:
        return Job(f"index {self._core.name}", self._step, pause=0.04)

    async def check(self) -> None:
        """For readiness: the core answers, and what it holds is ours."""
        mark = await asyncio.to_thread(bookmark, self._core)
        origin = await self._log.database.glance(lambda connection: counter(connection, "origin"))
        if not mark or mark["origin"] != origin:
            raise UnavailableError(f"Solr's {self._core.name} core is still being set up.")

    def _step(self) -> bool:
        with self._log.database.read() as connection:
            head = self._log.head(connection)
            if head == self._reported and time.monotonic() - self._checked_at < _RECHECK_SECONDS:
                return False
            origin = counter(connection, "origin")
        mark = bookmark(self._core)
        if not mark or mark["origin"] != origin or mark["position"] > head:
            self._core.clear()
            mark = None
        position = mark["position"] if mark and mark["edition"] == self._edition else None
        if position != head:
            self._report(position or 0)
            position = self._index_after(position or 0, origin)
        self._report(position)
        self._checked_at = time.monotonic()
        return position < head

    def _index_after(self, position: int, origin: int) -> int:
        page = self._log.read(position, _BATCH)
        self._core.delete([change.id for change in page.changes if change.deleted])
        documents = [self._document(change) for change in page.changes if not change.deleted]
        mark = {"id": _BOOKMARK, "origin": origin, "edition": self._edition, "position": page.position}
        self._core.add([*documents, mark])
        return page.position

    def _report(self, position: int) -> None:
        if position != self._reported:
            self._log.report(INDEX, position)
            self._reported = position
