"""Intake and polling on a whole server, while readers ask for lists: python -m benchmarks.intake ARTICLES.jsonl

Each line needs a `title` and a `body`. The feeds are served from loopback, by 100 sites that take 100 ms to answer.
"""

import argparse
import asyncio
import json
import os
import random
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

import aiohttp
import feedparser
import numpy as np
from aiohttp import web

from tests.support.publisher import item, rss
from tests.support.server import Server

SITES = 100
FEEDS = 1000
LATENCY = 0.1
LISTS_A_SECOND = 50
BATCH = 1000


def news(path: Path) -> Iterator[dict[str, str]]:
    """No two alike, so that nothing is spared by a cache or folded into a story."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for number in count():
        row = rows[number % len(rows)]
        words = row["body"].split()
        start = random.randrange(len(words) // 2 + 1) if number >= len(rows) else 0
        title = f"{row['title']} {number}" if not start else " ".join(words[start : start + 8])
        yield {"title": title, "url": f"https://news{number % 50}.example/{number}", "body": " ".join(words[start:])}


def feed_of(articles: Iterator[dict[str, str]], size: int) -> bytes:
    items = (item(one["title"], one["url"], content_encoded=one["body"]) for one in islice(articles, size))
    return rss(*items, title=f"Feed {random.random()}")


@asynccontextmanager
async def sites(documents: list[bytes]) -> AsyncIterator[list[str]]:
    """Half of the feeds answer 304; the other half send the same document again."""

    async def answer(request: web.Request) -> web.Response:
        number = int(request.match_info["number"])
        await asyncio.sleep(LATENCY)
        if request.headers.get("If-None-Match"):
            return web.Response(status=304)
        return web.Response(body=documents[number], headers={"ETag": '"1"'} if number % 2 else {})

    app = web.Application()
    app.router.add_get("/{number}", answer)
    runner = web.AppRunner(app)
    await runner.setup()
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(SITES)]
    for listener in listeners:
        await web.SockSite(runner, listener).start()
    yield [f"http://127.0.0.1:{listeners[n % SITES].getsockname()[1]}/{n}" for n in range(len(documents))]
    await runner.cleanup()


@asynccontextmanager
async def timed(api: aiohttp.ClientSession, what: str, amount: int) -> AsyncIterator[None]:
    """Lists are asked for at a steady rate whether or not the last has come, so that no stall goes uncounted."""

    async def one_list() -> float:
        started = time.perf_counter()
        await call(api, "GET", "/v1/recommendations", params={"reader": "reader", "strategy": "hybrid"})
        return time.perf_counter() - started

    async def read() -> None:
        while True:
            lists.append(asyncio.create_task(one_list()))
            await asyncio.sleep(1 / LISTS_A_SECOND)

    lists: list[asyncio.Task[float]] = []
    reading, started = asyncio.create_task(read()), time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    reading.cancel()
    p99 = np.percentile(await asyncio.gather(*lists), 99) * 1000
    print(f"{what:52}{seconds:7.1f} s{amount / seconds:8.0f}/s   lists' p99 {p99:.0f} ms", flush=True)


async def call(api: aiohttp.ClientSession, method: str, path: str, *, wait: bool = False, **options: Any) -> Any:
    async with api.request(method, path + ("?wait=true" if wait else ""), **options) as reply:
        return await reply.json()


async def measure(server: Server, articles: Iterator[dict[str, str]]) -> None:
    headers = {"Authorization": f"Bearer {server.key}"}
    async with aiohttp.ClientSession(server.url, headers=headers, raise_for_status=True) as api:
        await call(api, "POST", "/v1/articles", json={"articles": list(islice(articles, 100))}, wait=True)
        await call(api, "PUT", "/v1/readers/reader/profile", json={"categories": {"Sports": 2, "Business": 1}})

        batches = [{"articles": list(islice(articles, 500))} for _ in range(BATCH // 500)]
        async with timed(api, f"{BATCH} articles by API, to recommendable", BATCH):
            for batch in batches:
                await call(api, "POST", "/v1/articles", json=batch, wait=batch is batches[-1])

        files = [feed_of(articles, 50) for _ in range(BATCH // 50)]
        async with timed(api, f"{BATCH} articles in feed files, to recommendable", BATCH):
            for file in files:
                await call(api, "POST", "/v1/feeds/import", data=file, wait=file is files[-1])

        async with sites([feed_of(articles, 1) for _ in range(FEEDS)]) as urls:
            async with timed(api, f"{FEEDS} new feeds, added and read to recommendable", FEEDS):
                for url in urls:
                    await call(api, "POST", "/v1/feeds", json={"url": url, "full_text": False})
                await call(api, "POST", "/v1/feeds/poll", wait=True)
            async with timed(api, f"a round of {FEEDS} unchanged feeds", FEEDS):
                polled = await call(api, "POST", "/v1/feeds/poll", wait=True)
            assert [(feed["status"], feed["articles"]) for feed in polled["items"]] == [("ok", 1)] * FEEDS
            await asyncio.to_thread(poll_with_feedparser, urls[:40])


def poll_with_feedparser(urls: list[str]) -> None:
    os.environ["no_proxy"] = "127.0.0.1"
    started = time.perf_counter()
    for number, url in enumerate(urls):
        assert feedparser.parse(url, etag='"1"' if number % 2 else None).status in (200, 304)
    seconds = time.perf_counter() - started
    print(f"{f'{len(urls)} of them by a feedparser loop':52}{seconds:7.1f} s{len(urls) / seconds:8.0f}/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    articles = news(parser.parse_args().articles)
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder)).start()
        try:
            asyncio.run(measure(server, articles))
        finally:
            server.stop()


if __name__ == "__main__":
    main()
