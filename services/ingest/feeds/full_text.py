"""Reads the pages of articles whose feed gave only a teaser: one page of a site at a time, newest first."""

import asyncio
import logging
import time
from functools import partial
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from services.common import clock
from services.common.context import ServiceContext
from services.common.errors import FormatError
from services.ingest.articles import store
from services.ingest.errors import FetchError
from services.ingest.feeds import schedule
from services.ingest.feeds.dispatcher import Dispatcher
from services.ingest.formats.items import summary_of
from services.ingest.formats.web_pages import ExtractedPage, extract_article
from services.ingest.http.address_guard import AddedAddress
from services.ingest.http.fetcher import Fetcher
from services.ingest.http.robots import Robots
from services.ingest.settings import IngestSettings
from services.ingest.tables import articles, feeds, pages

log = logging.getLogger(__name__)

ATTEMPTS = 5
PAUSE_SECONDS = 0.5
_HOSTS_KEPT_FOR = 1.0
_HOSTS_DUE = select(pages.c.host).where(pages.c.due_at <= bindparam("now")).distinct()


class FullTextFetcher:
    def __init__(self, context: ServiceContext, settings: IngestSettings) -> None:
        self._database = context.database
        self._settings = settings
        self._dispatcher = Dispatcher(context, concurrency=4)
        self._paused_until: dict[str, float] = {}
        self._hosts: set[str] = set()
        self._hosts_until = 0.0

    def run(self) -> None:
        self._fetcher = Fetcher(self._settings)
        self._robots = Robots(self._fetcher)
        asyncio.run(self._dispatcher.run(self._hosts_due, self._read_next))

    def _hosts_due(self) -> list[str]:
        # The result is cached, because the query reads the whole queue, which is long when there are many feeds.
        if time.monotonic() >= self._hosts_until:
            with self._database.read() as connection:
                self._hosts = set(connection.scalars(_HOSTS_DUE, {"now": clock.now()}))
            self._hosts_until = time.monotonic() + _HOSTS_KEPT_FOR
        ready = [host for host in self._hosts if self._paused_until.get(host, 0) <= clock.now()]
        return sorted(ready, key=lambda host: self._paused_until.get(host, 0))

    async def _read_next(self, host: str) -> None:
        queued = await self._database.read_async(partial(_next_page, host=host))
        if not queued:
            self._hosts = self._hosts - {host}
            return
        page, retry_in, pause = None, None, PAUSE_SECONDS
        try:
            page = await self._read(queued)
        except FetchError as error:
            if not error.is_final and queued.failures + 1 < ATTEMPTS:
                retry_in = schedule.back_off(queued.failures + 1, self._settings, retry_after=error.retry_after)
                # These statuses concern the whole site, so its other pages wait too.
                pause = retry_in if error.http_status in (429, 503) else pause
            log.debug("The page of article %s was not read: %s", queued.article, error)
        except Exception as error:
            # Whatever one page does to the extractor, the queue must move on.
            level = logging.DEBUG if isinstance(error, FormatError) else logging.WARNING
            log.log(level, "The page of article %s gave no text: %r", queued.article, error)
        self._paused_until[host] = clock.now() + max(pause, min(self._robots.crawl_delay(queued.url), clock.HOUR))
        await self._dispatcher.compute(self._finish, queued, page, retry_in)

    async def _read(self, queued: Any) -> ExtractedPage:
        if queued.failures >= ATTEMPTS:
            raise FetchError("No attempt to read the page came to an end.", final=True)
        added = AddedAddress(queued.added_url, queued.trusted)
        check = partial(self._robots.check, added=added)
        headers = {"Accept": "text/html, application/xhtml+xml"}
        fetched = await self._fetcher.get(queued.url, added=added, headers=headers, check=check, only="html")
        # The page leaves the queue's head first, so that one which ends the process is not read again at each start.
        await self._dispatcher.compute(self._finish, queued, None, schedule.LONGEST_BACK_OFF)
        return await self._dispatcher.compute(extract_article, fetched.body, url=fetched.url)

    def _finish(self, queued: Any, page: ExtractedPage | None, retry_in: float | None) -> None:
        this_page = pages.c.article == queued.article
        with self._database.write() as connection:
            if retry_in is not None:
                later = {"due_at": clock.now() + retry_in, "failures": queued.failures + 1}
                connection.execute(update(pages).where(this_page).values(later))
            elif connection.execute(delete(pages).where(this_page)).rowcount and page:
                old = store.rows_of(connection, [queued.article])[queued.article]
                if old["from_feed"] and (row := _completed(old, page)) != old:
                    store.save(connection, [row])


def _next_page(connection: Connection, host: str) -> Any:
    query = select(pages, articles.c.url, feeds.c.added_url, feeds.c.trusted).select_from(
        pages.join(articles).join(feeds)
    )
    due = query.where(pages.c.host == host, pages.c.due_at <= clock.now())
    return connection.execute(due.order_by(pages.c.due_at).limit(1)).first()


def _completed(old: store.RowDict, page: ExtractedPage) -> store.RowDict:
    row = old | {name: old[name] or value for name, value in page.metadata.items()}
    # A paywall or a consent notice gives less than the feed did.
    if len(page.body) > len(old["body"] or old["summary"]):
        row |= {"body": page.body, "body_html": "", "summary": old["summary"] or summary_of(page.body)}
    return row
