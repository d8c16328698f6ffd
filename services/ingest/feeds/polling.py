"""One poll: fetch the feed, finding it first if the operator gave a site; store its items; set the next attempt."""

import asyncio
import hashlib
import logging
import random
import re
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import OperationalError

from services.common import clock
from services.common.context import ServiceContext
from services.common.errors import FormatError, NotFoundError
from services.ingest.articles.from_feeds import FeedOrigin, store_feed_items
from services.ingest.errors import FetchError
from services.ingest.feeds import schedule, store
from services.ingest.feeds.dispatcher import Dispatcher
from services.ingest.formats.feeds import parse_feed
from services.ingest.formats.items import ParsedFeed
from services.ingest.formats.web_pages import feed_candidates
from services.ingest.http.address_guard import AddedAddress
from services.ingest.http.fetcher import Fetched, Fetcher
from services.ingest.settings import IngestSettings

log = logging.getLogger(__name__)


class Poller:
    def __init__(self, context: ServiceContext, settings: IngestSettings) -> None:
        self._database = context.database
        self._settings = settings
        self._dispatcher = Dispatcher(context, concurrency=48)
        self._compute = self._dispatcher.compute

    def run(self) -> None:
        self._fetcher = Fetcher(self._settings)
        asyncio.run(self._dispatcher.run(self._due, self._poll))

    def _due(self) -> list[str]:
        with self._database.read() as connection:
            return store.due(connection)

    async def _poll(self, feed_id: str) -> None:
        # The feed may be removed at any moment.
        with suppress(NotFoundError):
            feed = await self._database.read_async(lambda connection: store.row_of(connection, feed_id))
            try:
                await self._compute(self._succeed, feed, *await self._read(feed))
            except (FetchError, FormatError) as error:
                await self._compute(self._fail, feed, error)
            except (NotFoundError, OperationalError):
                raise
            except Exception:
                log.exception("Polling feed %s hit a bug.", feed_id)
                await self._compute(self._fail, feed, FetchError("Broadsheet hit a bug; its log has the details."))

    async def _read(self, feed: Any) -> tuple[str, Fetched, ParsedFeed | None]:
        """The address to poll from now on, its answer, and the feed unless it is unchanged."""
        if feed.parsing:
            raise FetchError("Broadsheet stopped while it was reading this feed, perhaps for lack of memory.")
        validators = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
        headers = {name: value for name, value in validators.items() if value}
        fetched = await self._fetcher.get(feed.url, added=AddedAddress(feed.added_url, feed.trusted), headers=headers)
        if fetched.unchanged or _digest(fetched) == feed.digest:
            return fetched.moved_to or feed.url, fetched, None
        await self._database.write_async(lambda connection: store.set_columns(connection, feed.id, {"parsing": True}))
        try:
            return fetched.moved_to or feed.url, fetched, await self._parse(fetched)
        except FormatError as error:
            # If a feed that once worked returns a web page, that is an error page, so discovery is not tried.
            links = [] if feed.last_success_at else await self._compute(feed_candidates, fetched.body, url=fetched.url)
            if not links:
                raise
            return await self._discover(feed, links, error)

    async def _discover(self, feed: Any, links: list[str], error: FormatError) -> tuple[str, Fetched, ParsedFeed]:
        # All the candidate links share one request's deadline.
        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.fetch_timeout_seconds):
                for link in links:
                    with suppress(FetchError, FormatError):
                        fetched = await self._fetcher.get(link, added=AddedAddress(feed.added_url, feed.trusted))
                        return fetched.moved_to or link, fetched, await self._parse(fetched)
        raise FormatError(f"{error} It leads to no feed that could be read; add the feed's own address.")

    async def _parse(self, fetched: Fetched) -> ParsedFeed:
        content_type = fetched.headers.get("content-type", "")
        return await self._compute(parse_feed, fetched.body, url=fetched.url, content_type=content_type)

    def _succeed(self, polled: Any, url: str, fetched: Fetched, parsed: ParsedFeed | None) -> None:
        columns: dict[str, Any] = {"url": url, "failures": 0, "last_error": None}
        if not fetched.unchanged:
            columns |= {"etag": fetched.headers.get("etag"), "last_modified": fetched.headers.get("last-modified")}
        with self._database.write() as connection:
            feed, had_new_items = store.row_of(connection, polled.id), False
            if url != feed.url:
                store.refuse_duplicate(connection, feed.id, url)
            if parsed:
                origin = FeedOrigin(
                    id=feed.id,
                    subscribed=True,
                    addresses=(feed.added_url, fetched.url),
                    section=feed.section,
                    full_text=feed.full_text,
                )
                had_new_items = bool(store_feed_items(connection, parsed, origin).created)
                columns |= {"title": feed.title or parsed.title or None, "site_url": parsed.site_url}
                columns["digest"] = _digest(fetched)
            interval = schedule.next_interval(
                feed.interval, self._settings, had_new_items=had_new_items, hint=_hint(fetched, parsed)
            )
            columns |= {"interval": interval, "last_success_at": clock.now()}
            store.set_columns(connection, feed.id, columns | _attempted(polled, interval))

    def _fail(self, feed: Any, error: FetchError | FormatError) -> None:
        status, retry_after = (error.http_status, error.retry_after) if isinstance(error, FetchError) else (None, None)
        wait = None if status == 410 else schedule.back_off(feed.failures + 1, self._settings, retry_after=retry_after)
        if str(error) != feed.last_error:
            log.info("Feed %s is failing: %s", feed.id, error)
        with self._database.write() as connection:
            failure = {"failures": feed.failures + 1, "last_error": str(error)}
            store.set_columns(connection, feed.id, failure | _attempted(feed, wait))


def _attempted(feed: Any, wait: float | None) -> dict[str, Any]:
    now = clock.now()
    # The jitter spreads out feeds that were added together.
    next_attempt_at = None if wait is None else now + wait * random.uniform(1, 1.1)
    return {
        "last_attempt_at": now,
        "next_attempt_at": next_attempt_at,
        "polls_answered": feed.polls_asked,
        "parsing": False,
    }


def _digest(fetched: Fetched) -> str:
    """Many sites send the whole feed every time; this spares parsing it again."""
    return hashlib.sha256(fetched.body).hexdigest()[:32]


def _hint(fetched: Fetched, parsed: ParsedFeed | None) -> float:
    max_age = re.search(r"\bmax-age=([0-9]{1,9})", fetched.headers.get("cache-control", ""))
    return max(int(max_age[1]) if max_age else 0, ((parsed and parsed.ttl_minutes) or 0) * clock.MINUTE)
