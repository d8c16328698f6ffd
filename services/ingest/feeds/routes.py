import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from pydantic import ValidationError

from services.common.auth.access import CallerDep, allow, api_router
from services.common.auth.callers import Caller
from services.common.auth.outbound import may_connect_to
from services.common.changefeed.publisher import WAITABLE
from services.common.context import ServiceContext
from services.common.contracts.fields import Id, Page
from services.common.errors import ForbiddenError, UnavailableError
from services.common.http.app import ContextDep
from services.common.http.versions import PreconditionDep
from services.common.jobs.stall_timeout import StallTimeout
from services.ingest.articles.deduplication import key, short_id
from services.ingest.articles.from_feeds import FeedOrigin, store_feed_items
from services.ingest.articles.models import ShortText
from services.ingest.feeds import listing, redaction, store
from services.ingest.feeds.models import Feed, FeedImported, FeedIn, FeedName, FeedPatch, FeedStatus, Subscribed
from services.ingest.feeds.starter import starter_feeds
from services.ingest.formats.feeds import parse_feed
from services.ingest.formats.opml import Subscription, parse_opml, write_opml

router = api_router("feeds")

# Longer than any one poll can take.
_STALL_SECONDS = 120.0
_LOOKUPS_AT_ONCE = 32
_RAW_BODY = {"requestBody": {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}, "required": True}}


async def _raw_body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]
WaitParam = Annotated[bool, Query(description="Reply once the poll is over and its articles show in every read.")]


@router.post("/v1/feeds", dependencies=[WAITABLE])
@allow("editorial")
async def add_feed(body: FeedIn, context: ContextDep, caller: CallerDep, wait: WaitParam = False) -> Feed:
    """Subscribe, and poll at once. An address that is there already gives the feed that has it."""
    await asyncio.to_thread(_check_address, body.url, caller)
    feed, _ = await context.database.write_async(partial(store.subscribe, feed=body, trusted=caller.may("admin")))
    if wait:
        await _wait_for_polls(context, feed)
    return await context.database.read_async(partial(listing.feed_of, feed=feed, for_admin=caller.may("admin")))


@router.get("/v1/feeds")
@allow("editorial")
def list_feeds(
    context: ContextDep, caller: CallerDep, status: Annotated[tuple[FeedStatus, ...], Query()] = ()
) -> Page[Feed]:
    """Every feed with its health, by folder and title. Repeat `status` to allow any of its values."""
    with context.database.read() as connection:
        return Page(items=listing.all_feeds(connection, status, for_admin=caller.may("admin")))


@router.get("/v1/feeds/names")
@allow("read")
def list_feed_names(context: ContextDep) -> Page[FeedName]:
    """Every feed as readers may see it: a private feed's address holds its password."""
    with context.database.read() as connection:
        return Page(items=listing.names(connection))


@router.post("/v1/feeds/import", dependencies=[WAITABLE], openapi_extra=_RAW_BODY)
@allow("editorial")
def import_feed(document: RawBody, context: ContextDep, section: ShortText | None = None) -> FeedImported:
    """Load the items of a saved RSS, Atom or JSON feed. It subscribes to nothing and fetches nothing."""
    feed = parse_feed(document)
    origin = FeedOrigin(id=short_id(key("file", feed.self_url or (feed.site_url, feed.title))), section=section or None)
    with context.database.write() as connection:
        stored = store_feed_items(connection, feed, origin)
    counts = {"items": len(feed.items) + feed.skipped, "created": len(stored.created), "updated": len(stored.updated)}
    return FeedImported(title=feed.title, skipped=feed.skipped, **counts)


@router.post("/v1/feeds/opml", openapi_extra=_RAW_BODY)
@allow("editorial")
def import_opml(document: RawBody, context: ContextDep, caller: CallerDep) -> Subscribed:
    """Subscribe to every feed in an OPML list. A feed's folder becomes its section too."""
    return _subscribe_to(context, caller, parse_opml(document))


@router.get("/v1/feeds/opml", response_class=Response, responses={200: {"content": {"text/x-opml": {}}}})
@allow("editorial")
def export_opml(context: ContextDep, caller: CallerDep) -> Response:
    """Every subscription, as an OPML list that other feed readers can import. Only the admin's has their secrets."""
    with context.database.read() as connection:
        subscriptions = listing.subscriptions(connection, for_admin=caller.may("admin"))
    return Response(write_opml(subscriptions), media_type="text/x-opml; charset=utf-8")


@router.get("/v1/feeds/starter")
@allow("editorial")
def list_starter_feeds() -> Page[FeedIn]:
    """A short list of well-known publishers' feeds."""
    return Page(items=[_feed_in(listed) for listed in starter_feeds().values()])


@router.post("/v1/feeds/starter")
@allow("editorial")
def add_starter_feeds(context: ContextDep, caller: CallerDep) -> Subscribed:
    """Subscribe to all the starter feeds."""
    return _subscribe_to(context, caller, list(starter_feeds().values()))


@router.post("/v1/feeds/poll", dependencies=[WAITABLE])
@allow("editorial")
async def poll_all_feeds(context: ContextDep, caller: CallerDep, wait: WaitParam = False) -> Page[Feed]:
    """Poll every feed now."""
    await _poll(context, None, wait=wait)
    return await asyncio.to_thread(list_feeds, context, caller)


@router.post("/v1/feeds/{feed}/poll", dependencies=[WAITABLE])
@allow("editorial")
async def poll_feed(feed: Id, context: ContextDep, caller: CallerDep, wait: WaitParam = False) -> Feed:
    """Poll now, whatever the schedule says. A failure shows in the feed's `last_error`."""
    await _poll(context, feed, wait=wait)
    return await context.database.read_async(partial(listing.feed_of, feed=feed, for_admin=caller.may("admin")))


@router.get("/v1/feeds/{feed}")
@allow("editorial")
def get_feed(feed: Id, context: ContextDep, caller: CallerDep) -> Feed:
    """One feed with its health."""
    with context.database.read() as connection:
        return listing.feed_of(connection, feed, for_admin=caller.may("admin"))


@router.patch("/v1/feeds/{feed}", dependencies=[WAITABLE])
@allow("editorial")
def change_feed(
    feed: Id, body: FeedPatch, context: ContextDep, caller: CallerDep, precondition: PreconditionDep
) -> Feed:
    """A new section also applies to the articles that the feed has already brought."""
    with context.database.write() as connection:
        precondition.check(listing.feed_of(connection, feed), "this feed")
        store.change(connection, feed, body)
        return listing.feed_of(connection, feed, for_admin=caller.may("admin"))


@router.delete("/v1/feeds/{feed}", status_code=204, dependencies=[WAITABLE])
@allow("editorial")
def remove_feed(feed: Id, context: ContextDep, precondition: PreconditionDep) -> None:
    """Unsubscribe. Its articles stay until retention takes them."""
    with context.database.write() as connection:
        precondition.check(listing.feed_of(connection, feed), "this feed")
        store.unsubscribe(connection, feed)


def _check_address(url: str, caller: Caller) -> None:
    # Unlike a source, a feed needs no TLS for this: each fetch checks the address that it connects to.
    if url not in starter_feeds() and not may_connect_to(caller, url, schemes=("http", "https")):
        raise ForbiddenError("Only the admin may add a feed that is not at a public address.")


def _feed_in(listed: Subscription) -> FeedIn:
    title, folder = (text and text[:256] for text in (listed.title, listed.folder))
    return FeedIn(url=listed.url, title=title, folder=folder, section=folder and folder.rpartition("/")[2])


def _feed_or_problem(listed: Subscription, caller: Caller) -> FeedIn | str:
    if listed.url.endswith(f"/{redaction.HIDDEN}"):
        return f"{listed.url[:200]!r} was hidden when the list was exported; the admin's export is whole."
    try:
        feed = _feed_in(listed)
        _check_address(feed.url, caller)
    except ValidationError:
        return f"{listed.url[:200]!r} is not an http:// or https:// address."
    except ForbiddenError as error:
        return f"{listed.url[:200]!r}: {error}"
    return feed


def _subscribe_to(context: ServiceContext, caller: Caller, subscriptions: list[Subscription]) -> Subscribed:
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        checked = list(pool.map(partial(_feed_or_problem, caller=caller), subscriptions))
    with context.database.write() as connection:
        feeds = (feed for feed in checked if isinstance(feed, FeedIn))
        new = [store.subscribe(connection, feed, trusted=caller.may("admin"))[1] for feed in feeds]
    problems = [problem for problem in checked if isinstance(problem, str)]
    return Subscribed(added=sum(new), known=len(new) - sum(new), problems=problems)


async def _poll(context: ServiceContext, feed: str | None, *, wait: bool) -> None:
    await context.database.write_async(lambda connection: store.request_poll(connection, feed))
    if wait:
        await _wait_for_polls(context, feed)


async def _wait_for_polls(context: ServiceContext, feed: str | None) -> None:
    timeout = StallTimeout(_STALL_SECONDS)
    while waiting := await context.database.read_async(lambda connection: store.pending_polls(connection, feed)):
        if timeout.has_expired(waiting):
            raise UnavailableError("The poll is queued, but ingest's background work is not running.")
        await asyncio.sleep(0.05)
