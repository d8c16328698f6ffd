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
_CHECKPOINT_ID = "\tbookmark"
_BATCH_SIZE = 1000
_RECHECK_SECONDS = 2.0
_REINDEXES_REQUESTED, _REINDEXES_DONE = "reindexes asked", "reindexes done"


def checkpoint(core: SolrCore) -> Document | None:
    """Describes what the core holds.

    Its fields are `origin` (the database's generation), `edition` (the version of the schema and of the documents) and
    `position` (in the change log).
    """
    found: Document | None = core.search("", handler="get", id=_CHECKPOINT_ID)["doc"]
    return found


def _own_checkpoint(core: SolrCore) -> Document | None:
    """A core with no checkpoint gets emptied, so it must hold nothing but our documents, which have an `edition`."""
    saved = checkpoint(core)
    if saved is None and core.search("*:* -edition:*", rows=0)["response"]["numFound"]:
        raise UnavailableError(
            f"Solr's {core.name} core holds documents that Broadsheet did not write: empty it, or set "
            "BROADSHEET_SOLR_URL to another Solr."
        )
    return saved


def request_reindex(database: Database) -> int:
    """Returns the value that `reindexes_done` will reach when it is done."""
    with database.write() as connection:
        requested = counter(connection, _REINDEXES_REQUESTED) + 1
        upsert(connection, counters, [{"name": _REINDEXES_REQUESTED, "value": requested}])
    return requested


def reindexes_done(connection: Connection) -> int:
    return counter(connection, _REINDEXES_DONE)


class Indexer(Generic[C]):
    """`document_version` names the way that documents are made. When it changes, all are written again in place."""

    def __init__(
        self, log: ChangeLog[C], core: SolrCore, document: Callable[[C], Document], *, document_version: str = "1"
    ) -> None:
        self._log = log
        self._core = core
        # Readiness checks have a short timeout. Otherwise a Solr that hangs would use up all of our threads.
        self._probe_core = core.with_timeout(3)
        self._document = document
        self._document_version = document_version
        self._schema = ""
        self._outdated = False
        self._head = 0
        self._recheck_at = 0.0

    def job(self) -> Job:
        return Job(f"index {self._core.name}", self._step, eager=True)

    async def check(self) -> None:
        """For readiness: the core answers, and what it holds is ours."""
        saved = await asyncio.to_thread(_own_checkpoint, self._probe_core)
        generation = await self._log.database.read_async(lambda connection: counter(connection, "origin"))
        if not saved or saved["origin"] != generation:
            raise UnavailableError(f"Solr's {self._core.name} core is still being set up.")

    def _step(self) -> bool:
        try:
            return self._catch_up()
        except UnavailableError as error:
            # After a full disk Lucene never writes again, and has dropped documents that the checkpoint may cover.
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
            generation, requested, done = (
                counter(connection, name) for name in ("origin", _REINDEXES_REQUESTED, _REINDEXES_DONE)
            )
            reported = self._log.progress(connection)[INDEX]
        if due:
            self._schema = _digest(self._core.schema())
        version = f"{self._schema} {_digest([self._document_version, requested])}"
        position = self._position(generation, version, head)
        if position != head:
            position = self._index_after(position or 0, generation, version)
        if position != reported:
            self._log.report(INDEX, position)
        if position >= head and done < requested:
            self._finish_reindex(version, requested)
        self._head = position
        if due:
            self._recheck_at = time.monotonic() + _RECHECK_SECONDS
        with self._log.database.read() as connection:
            backlog = self._log.head(connection) - position
        time.sleep(batching_delay(backlog))
        return backlog > 0

    def _position(self, generation: int, version: str, head: int) -> int | None:
        """The core's position in the change log, or None when every document has to be written."""
        saved = _own_checkpoint(self._core)
        # We remember this, because emptying the core also deletes the checkpoint, and the reload may then fail.
        self._outdated |= saved is not None and not saved["edition"].startswith(self._schema)
        if self._outdated:
            self._core.clear_and_reload()
            self._outdated = False
        elif not saved or saved["origin"] != generation or saved["position"] > head:
            self._core.clear()
        elif saved["edition"] == version:
            return int(saved["position"])
        if head:
            log.info("Writing Solr's %s core again from SQL.", self._core.name)
        return None

    def _index_after(self, position: int, generation: int, version: str) -> int:
        page = self._log.read(position, _BATCH_SIZE)
        self._core.delete([change.id for change in page.changes if change.deleted])
        documents = [{"edition": version} | self._document(change) for change in page.changes if not change.deleted]
        saved = {"id": _CHECKPOINT_ID, "origin": generation, "edition": version, "position": page.position}
        self._core.add([*documents, saved])
        return page.position

    def _finish_reindex(self, version: str, requested: int) -> None:
        # Whatever was not written again is not in SQL.
        self._core.clear(f'*:* -edition:"{version}"')
        with self._log.database.write() as connection:
            upsert(connection, counters, [{"name": _REINDEXES_DONE, "value": requested}])


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]
