"""A Mastodon server's timelines and trending links."""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from services.common import clock
from services.common.http.public_addresses import is_loopback, is_public_host
from services.popularity.formats.mastodon import read_event, read_status, read_trend
from services.popularity.formats.shared import dig
from services.popularity.models import Delivery
from services.popularity.sources.errors import SourceError, http_error
from services.popularity.sources.sink import PostSink

_PAGE = 40
_DEADLINE = 30


async def timeline(sink: PostSink) -> None:
    """Polls, since only polling can resume without a gap. With a token it also listens for deletions and edits."""
    tag = (sink.settings.tag or "").lstrip("#")
    path = f"/api/v1/timelines/tag/{quote(tag)}" if tag else "/api/v1/timelines/public"
    async with _client(sink) as client:
        listening = asyncio.create_task(_keep_listening(client, sink, tag))
        try:
            while True:
                # `min_id` gives the page right after it, where `since_id` would jump to the newest.
                statuses, delivery = await _get(client, path, limit=_PAGE, **sink.cursor), Delivery()
                for status in statuses:
                    delivery.extend(sink.read(partial(read_status, status, server=_server(sink))))
                before = sink.cursor.get("min_id", "")
                ids = [before, *(str(dig(each, "id") or "") for each in statuses)]
                newest = max(ids, key=lambda id_: (len(id_), id_))
                await sink.put(delivery, cursor={"min_id": newest} if newest else {})
                behind = len(statuses) >= _PAGE / 2 and newest != before
                await asyncio.sleep(0 if behind else sink.settings.interval or 0)
        finally:
            listening.cancel()


async def trends(sink: PostSink) -> None:
    async with _client(sink) as client:
        while True:
            delivery = Delivery()
            for link in await _get(client, "/api/v1/trends/links", limit=20):
                delivery.extend(sink.read(partial(read_trend, link, server=_server(sink), read_at=clock.now())))
            await sink.put(delivery)
            await asyncio.sleep(sink.settings.interval or 0)


async def _keep_listening(client: httpx.AsyncClient, sink: PostSink, tag: str) -> None:
    failures = 0
    while sink.token:
        started, failure = clock.now(), SourceError("The server closed it.")
        try:
            await _listen(client, sink, tag)
        except Exception as error:  # the timeline is still being read, so nothing here may end the source
            failure = error if isinstance(error, SourceError) else SourceError(str(error) or type(error).__name__)
        failures = 1 if clock.now() - started > clock.MINUTE else failures + 1
        sink.record_error(f"The stream that tells of deletions has stopped, and will be tried again. {failure}")
        await asyncio.sleep(failure.wait(failures))


async def _listen(client: httpx.AsyncClient, sink: PostSink, tag: str) -> None:
    announced = dig(await _get(client, "/api/v2/instance"), "configuration", "urls", "streaming") or ""
    host = await asyncio.to_thread(_streaming_server, str(sink.settings.url), announced)
    url, query = f"{host}/api/v1/streaming/{'hashtag' if tag else 'public'}", {"tag": tag} if tag else {}
    async with client.stream("GET", url, params=query, timeout=2 * _DEADLINE) as reply:
        await _check(reply)
        name = ""
        async for line in reply.aiter_lines():
            field, _, value = line.partition(":")
            if field == "event":
                name = value.strip()
            elif field == "data":
                # New posts too: one that is deleted before the next poll is then known, and never counts.
                event = {"event": name, "payload": value.strip()}
                await sink.put(sink.read(partial(read_event, event, server=_server(sink))))


def _streaming_server(url: str, announced: str) -> str:
    """Where to listen, or nothing for the server itself. The token goes there, so the announced scheme is ignored."""
    ours, theirs = urlsplit(url), urlsplit(announced)
    if not theirs.hostname:
        return ""
    if theirs.netloc != ours.netloc and is_public_host(ours.hostname or "") and not is_public_host(theirs.hostname):
        raise SourceError(f"The server says that it streams from {theirs.hostname}, which is not a public address.")
    return f"{ours.scheme if is_loopback(theirs.hostname) else 'https'}://{theirs.netloc}"


async def _get(client: httpx.AsyncClient, path: str, **query: Any) -> Any:
    async with asyncio.timeout(_DEADLINE):
        reply = await client.get(path, params=query)
    await _check(reply)
    try:
        return reply.json()
    except ValueError:
        raise SourceError(f"{client.base_url} did not answer with JSON; is it a Mastodon server?") from None


async def _check(reply: httpx.Response) -> None:
    if not reply.is_success:
        await reply.aread()
        detail = f"it has moved to {reply.headers['location']}" if reply.has_redirect_location else reply.text
        # Mastodon's way of saying that a timeline is only for its users.
        needs_user = reply.status_code == 422 and "authenticated" in detail
        raise http_error("Mastodon", 401 if needs_user else reply.status_code, reply.headers, detail)


def _client(sink: PostSink) -> httpx.AsyncClient:
    headers = {"User-Agent": "Broadsheet"} | ({"Authorization": f"Bearer {sink.token}"} if sink.token else {})
    return httpx.AsyncClient(base_url=str(sink.settings.url), headers=headers, timeout=_DEADLINE)


def _server(sink: PostSink) -> str:
    return urlsplit(str(sink.settings.url)).netloc
