"""Keeps a Solr core in step with its owner's SQL."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable
from typing import Generic

import orjson
from sqlalchemy import Connection

from services.common.changefeed.change_log import ChangeLog, batching_delay, counter
from services.common.contracts.topics import INDEX, C
from services.common.db.database import Database, upsert
from services.common.errors import UnavailableError
from services.common.jobs.runner import Job
from services.common.solr.core import Document, SolrCore
from services.common.tables import counters

log = logging.getLogger(__name__)

# The index holds its own position, so one that was lost, or rolled back by a crash, refills by itself.
# No article can have this id, since ids are printable.
_BOOKMARK = "\tbookmark"
_BATCH = 1000
_RECHECK_SECONDS = 2.0
_ASKED, _DONE = "reindexes asked", "reindexes done"


def checkpoint(core: SolrCore) -> Document | None:
    """The `origin` (which database), `edition` and `position` of what the core holds."""
    found: Document | None = core.search("", handler="get", id=_BOOKMARK)["doc"]
    return found


def request_reindex(database: Database) -> int:
    """Returns what `reindexed` will reach when it is done."""
    with database.write() as connection:
        asked = counter(connection, _ASKED) + 1
        upsert(connection, counters, [{"name": _ASKED, "value": asked}])
    return asked


def reindexes_done(connection: Connection) -> int:
    return counter(connection, _DONE)


class Indexer(Generic[C]):
    """`edition` names the way that documents are made. When it changes they are all written again, in place."""

    def __init__(
        self, log: ChangeLog[C], core: SolrCore, document: Callable[[C], Document], *, document_version: str = "1"
    ) -> None:
        self._log = log
        self._core = core
        # Checks of a Solr that hangs would otherwise take all the threads, and the service would hang with it.
        self._probed = core.with_timeout(3)
        self._document = document
        self._edition = document_version
        self._schema = ""
        self._outdated = False
        self._head = 0
        self._recheck_at = 0.0

    def job(self) -> Job:
        return Job(f"index {self._core.name}", self._step, eager=True)

    async def check(self) -> None:
        """For readiness: the core answers, and what it holds is ours."""
        mark = await asyncio.to_thread(checkpoint, self._probed)
        origin = await self._log.database.read_async(lambda connection: counter(connection, "origin"))
        if not mark or mark["origin"] != origin:
            raise UnavailableError(f"Solr's {self._core.name} core is still being set up.")

    def _step(self) -> bool:
        try:
            return self._catch_up()
        except UnavailableError as error:
            # After a full disk Lucene never writes again, and has dropped documents that the bookmark may cover.
            if "IndexWriter is closed" in str(error):
                self._outdated = True
                self._core.roll_back()
            raise

    def _catch_up(self) -> bool:
        due = time.monotonic() >= self._recheck_at
        with self._log.database.read() as connection:
            head = self._log.head(connection)
            if head == self._head and not due:
                return False
            origin, asked, done = (counter(connection, name) for name in ("origin", _ASKED, _DONE))
            reported = self._log.progress(connection)[INDEX]
        if due:
            self._schema = _digest(self._core.schema())
        edition = f"{self._schema} {_digest([self._edition, asked])}"
        position = self._position(origin, edition, head)
        if position != head:
            position = self._index_after(position or 0, origin, edition)
        if position != reported:
            self._log.report(INDEX, position)
        if position >= head and done < asked:
            self._finish_reindex(edition, asked)
        self._head = position
        if due:
            self._recheck_at = time.monotonic() + _RECHECK_SECONDS
        with self._log.database.read() as connection:
            backlog = self._log.head(connection) - position
        time.sleep(batching_delay(backlog))
        return backlog > 0

    def _position(self, origin: int, edition: str, head: int) -> int | None:
        """None when everything is still to be written."""
        mark = checkpoint(self._core)
        # Remembered, as emptying the core takes the bookmark too, and what follows may have to be tried again.
        self._outdated |= mark is not None and not mark["edition"].startswith(self._schema)
        if self._outdated:
            self._core.start_over()
            self._outdated = False
        elif not mark or mark["origin"] != origin or mark["position"] > head:
            self._core.clear()
        elif mark["edition"] == edition:
            return int(mark["position"])
        if head:
            log.info("Writing Solr's %s core again from SQL.", self._core.name)
        return None

    def _index_after(self, position: int, origin: int, edition: str) -> int:
        page = self._log.read(position, _BATCH)
        self._core.delete([change.id for change in page.changes if change.deleted])
        documents = [{"edition": edition} | self._document(change) for change in page.changes if not change.deleted]
        mark = {"id": _BOOKMARK, "origin": origin, "edition": edition, "position": page.position}
        self._core.add([*documents, mark])
        return page.position

    def _finish_reindex(self, edition: str, asked: int) -> None:
        # Whatever was not written again is not in SQL.
        self._core.clear(f'*:* -edition:"{edition}"')
        with self._log.database.write() as connection:
            upsert(connection, counters, [{"name": _DONE, "value": asked}])


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]
