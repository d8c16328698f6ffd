"""Lists a second over HTTP, for readers with 100 reads: python -m benchmarks.ranking ARTICLES.jsonl --live 10000

Profile and hybrid run as `broadsheet serve` runs them. Embedding 100,000 articles would take far longer than the
measurement, so their topics come from this script: texts as in benchmarks/tree.py, and embeddings drawn around one
direction for each category. "After a click" means that every reader has changed since their last list.
"""

import argparse
import asyncio
import os
import random
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import islice
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import uvloop
from aiohttp import web

from benchmarks.load import Timing, hammer
from benchmarks.tree import news
from services.cli.launcher.solr import free_port
from services.common.topics import CARDS, CLASSIFICATIONS, POPULARITY
from services.ranking.arrays import hashed
from tests.support.server import Server

READERS, READS = 1_000, 100


def upstream(path: Path, live: int) -> web.Application:
    """What ingest, the classifier and popularity would publish."""
    cards, now, draw = list(islice(news(path), live)), time.time(), np.random.default_rng(0)
    directions = {card.section: draw.normal(size=384) for card in {card.section: card for card in cards}.values()}

    def change(number: int) -> dict[str, object]:
        card = cards[number]
        at, vector = now - hashed(card.id) % 200_000, directions[card.section] + 2 * draw.normal(size=384)
        return {
            **dict.fromkeys(["author", "image", "language", "embargo_until", "expires_at", "live_until"]),
            "seq": number + 1,
            "id": card.id,
            "title": card.title,
            "summary": card.summary,
            "story": card.id,
            "url": f"https://news.example/{card.id}",
            "source": f"paper {number % 30}",
            "section": card.section,
            "tags": [],
            "restricted": False,
            "labelled": False,
            "published_at": at,
            "arrived_at": at,
            "at": at,
            "categories": {"World": 0.1, "People": 0.2, card.section: 0.7},
            "embedding": (vector / np.linalg.norm(vector)).astype("<f2").tobytes(),
            "score": draw.random() ** 20,
        }

    async def changes(request: web.Request) -> web.Response:
        topic = topics[request.path]
        after = int(request.query["after"])
        until = min(after + int(request.query["limit"]), live)
        if after == live:
            await asyncio.sleep(2)
        page = topic.page(changes=list(map(change, range(after, until))), position=until, caught_up=until == live)
        return web.json_response(text=page.model_dump_json())

    topics = {topic.path: topic for topic in (CARDS, CLASSIFICATIONS, POPULARITY)}
    app = web.Application()
    app.add_routes([web.get(address, changes) for address in topics])
    return app


def read_events(reader: int, live: int, count: int) -> list[dict[str, str]]:
    chosen = random.sample(range(live), count)
    return [{"id": os.urandom(8).hex(), "reader": f"r{reader}", "article": str(n), "type": "read"} for n in chosen]


async def measure(server: Server, live: int, *, seconds: float) -> None:
    process, everyone = psutil.Process(server.process.pid), range(READERS)
    async with aiohttp.ClientSession(server.url, headers=dict(server.headers), raise_for_status=True) as session:

        async def click(readers: range, count: int) -> None:
            for first in readers[::50]:
                events = [event for reader in range(first, first + 50) for event in read_events(reader, live, count)]
                await session.post("/v1/events", json={"events": events})

        async def ask(strategy: str, seconds: float | None = None) -> Timing:
            queries = [{"reader": f"r{reader}", "strategy": strategy} for reader in everyone]
            return await hammer(session, queries, seconds=seconds)

        await click(everyone, READS)
        # The tree is built in the background.
        while await asyncio.to_thread(process.cpu_percent, 2) > 15:
            pass
        await ask("learned")
        print(f"{live:,} live articles, {process.memory_info().rss / 2**20:.0f} MB")
        for strategy in ("learned", "tree", "hybrid"):
            print(f"{strategy:24}{await ask(strategy, seconds)}", flush=True)
        for strategy in ("learned", "tree"):
            await click(everyone, 1)
            await asyncio.sleep(1)
            print(f"{strategy + ', after a click':24}{await ask(strategy)}", flush=True)


@asynccontextmanager
async def serving(path: Path, live: int) -> AsyncIterator[Server]:
    runner, port = web.AppRunner(upstream(path, live)), free_port()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    address = f"http://127.0.0.1:{port}"
    urls = {f"{name}_url": address for name in ("ingest", "classifier", "popularity", "solr")}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), "profile", "hybrid", retrain_minutes=0, **urls)
        await asyncio.to_thread(server.start)
        try:
            yield server
        finally:
            await asyncio.to_thread(server.stop)
            await runner.cleanup()


async def main(path: Path, live: int, **options: float) -> None:
    async with serving(path, live) as server:
        await measure(server, live, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--live", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=5)
    uvloop.run(main(**vars(parser.parse_args())))
