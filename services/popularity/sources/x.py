"""X's filtered stream and recent search, through tweepy."""

import asyncio
import json
import logging
from functools import partial
from typing import Any

import aiohttp
from tweepy import StreamRule
from tweepy.asynchronous import AsyncClient, AsyncStreamingClient
from yarl import URL

from services.common import clock
from services.popularity.formats.shared import JsonObject, dig
from services.popularity.formats.x import included_in, read_v2
from services.popularity.models import Delivery
from services.popularity.sources import store
from services.popularity.sources.errors import SourceError, http_error
from services.popularity.sources.sink import PostSink

# It logs the bearer token, and whatever X answers.
logging.getLogger("tweepy").setLevel(logging.CRITICAL)

# No users are asked for, since X charges for each.
_FIELDS = {
    "tweet_fields": "created_at,lang,author_id,entities,note_tweet,referenced_tweets,public_metrics",
    "expansions": "referenced_tweets.id",
}
# Marks our rules, since an app's rules stay on X and other programs may have their own.
_TAG = "broadsheet"
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100
_SEARCH_WINDOW = 6 * clock.DAY
# X sends a blank line every 20 seconds.
_READ_TIMEOUT = 30


class _DailyBudget:
    def __init__(self, left: int) -> None:
        self.left = left
        self._day = store.today()
        self._paid: set[str] = set()

    def charge(self, reply: JsonObject) -> int:
        """X charges once a day for each post that it sends, the originals of retweets and quotes too."""
        data = reply.get("data") or []
        sent = [*(data if isinstance(data, list) else [data]), *included_in(reply)]
        new = {dig(post, "id") for post in sent} - self._paid
        self._paid |= new
        self.left -= len(new)
        return len(new)

    async def require(self, sink: PostSink, posts: int) -> None:
        if self._day != store.today():
            self.left, self._day, self._paid = await sink.budget_left(), store.today(), set()
        if self.left < posts:
            budget = sink.settings.daily_budget
            message = f"The daily budget of {budget:,} posts is spent; raise it, or wait for 00:00 UTC."
            raise SourceError(message, "out_of_budget", until=(self._day + 1) * clock.DAY)


class _Stream(AsyncStreamingClient):  # type: ignore[misc]
    """Ends at the first error, since tweepy would retry anything for ever and tell nobody."""

    def __init__(self, sink: PostSink, budget: _DailyBudget) -> None:
        super().__init__(sink.token, return_type=dict)
        self.failure: Exception = SourceError("X closed the stream.")
        self._sink = sink
        self._budget = budget

    async def on_connect(self) -> None:
        self._sink.running()

    async def on_keep_alive(self) -> None:
        self._sink.progressed = True

    async def on_data(self, raw_data: bytes) -> None:
        event: JsonObject = {}

        def parse() -> Delivery:
            event.update(json.loads(raw_data))
            return read_v2(event)

        delivery = self._sink.read(parse)
        if "errors" in event and "data" not in event:
            raise SourceError(f"X ended the stream: {_errors(event)}")
        await self._sink.put(delivery, cost=self._budget.charge(event))
        await self._budget.require(self._sink, 1)

    async def on_closed(self, response: object) -> None:
        raise self.failure

    async def on_connection_error(self) -> None:
        raise SourceError("The connection to X was lost.")

    async def on_exception(self, exception: Exception) -> None:
        self.failure = exception


async def stream(sink: PostSink) -> None:
    budget = _DailyBudget(await sink.budget_left())
    await budget.require(sink, 1)
    client = _Stream(sink, budget)
    async with _session(sink) as client.session:
        await _set_rules(client, set(sink.settings.rules or ()))
        reading = client.filter(**_FIELDS)
        try:
            # Not awaited directly, because tweepy's task would swallow our cancellation.
            await asyncio.wait([reading])
        finally:
            client.disconnect()
    raise client.failure


async def search(sink: PostSink) -> None:
    """Pages run from the newest post back, so `since_id` moves on only once the last page is in."""
    budget, client = _DailyBudget(await sink.budget_left()), AsyncClient(sink.token, return_type=dict)
    async with _session(sink) as client.session:
        while True:
            await budget.require(sink, _SMALLEST_PAGE)
            cursor = sink.cursor
            if clock.now() - cursor.get("at", 0) > _SEARCH_WINDOW:
                # Starting a week back would spend the budget on old news.
                cursor = {"at": clock.now(), "start_time": clock.iso(int(clock.now() - clock.HOUR))}
            reply = await _page(client, sink, cursor, budget)
            cost, meta = budget.charge(reply), reply.get("meta") or {}
            newest = cursor.get("newest_id") or meta.get("newest_id")
            # With the budget spent, the older pages are given up: tomorrow's budget is for tomorrow's posts.
            if more := bool(meta.get("next_token")) and budget.left >= _SMALLEST_PAGE:
                cursor = cursor | {"newest_id": newest, "next_token": meta["next_token"]}
            else:
                cursor = {"at": clock.now(), "since_id": newest} if newest else cursor | {"next_token": None}
            delivery = Delivery()
            for tweet in reply.get("data") or []:
                delivery.extend(sink.read(partial(read_v2, reply | {"data": tweet}, retweets_follow=False)))
            await sink.put(delivery, cursor=cursor, cost=cost)
            await asyncio.sleep(0 if more else sink.settings.interval or 0)


async def _page(client: AsyncClient, sink: PostSink, cursor: JsonObject, budget: _DailyBudget) -> JsonObject:
    place = {name: cursor[name] for name in ("since_id", "start_time", "next_token") if cursor.get(name)}
    # Half of what is left, as each post may bring an original with it.
    size = min(max(budget.left // 2, _SMALLEST_PAGE), _LARGEST_PAGE)
    try:
        reply: JsonObject = await client.search_recent_tweets(sink.settings.query, max_results=size, **place, **_FIELDS)
    except SourceError as failure:
        # A page token runs out, and a quiet query's last id falls out of the week that search covers.
        if failure.code == 400 and place.keys() & {"next_token", "since_id"}:
            sink.cursor = cursor | {"next_token": None} if "next_token" in place else {}
        raise
    return reply


async def _set_rules(client: _Stream, wanted: set[str]) -> None:
    present = (await client.get_rules()).get("data") or []
    if stale := [rule["id"] for rule in present if rule.get("tag") == _TAG and rule["value"] not in wanted]:
        await client.delete_rules(stale)
    if missing := sorted(wanted - {rule["value"] for rule in present}):
        reply = await client.add_rules([StreamRule(value, _TAG) for value in missing])
        if reply.get("errors"):
            raise SourceError(f"X refused a rule: {_errors(reply)}")


def _errors(reply: JsonObject) -> str:
    parts = (error.get(key) for error in reply["errors"] for key in ("value", "title", "detail", "details"))
    return "; ".join(str(part) for part in parts if part)


def _session(sink: PostSink) -> aiohttp.ClientSession:
    base = str(sink.settings.url)

    async def readdress(request: aiohttp.ClientRequest, send: Any) -> aiohttp.ClientResponse:
        # tweepy has X's old address built in.
        request.url = URL(base + request.url.raw_path_qs, encoded=True)
        request.headers["Host"] = request.url.host_port_subcomponent or ""
        reply: aiohttp.ClientResponse = await send(request)
        if reply.status >= 300:
            async with reply:
                raise http_error("X", reply.status, reply.headers, await reply.text(errors="replace"))
        return reply

    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=_READ_TIMEOUT)
    return aiohttp.ClientSession(middlewares=[readdress], timeout=timeout, read_bufsize=2**20, trust_env=True)
