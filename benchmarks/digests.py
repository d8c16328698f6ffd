"""A newsletter for 10,000 readers from 10,000 live articles: python -m benchmarks.digests ARTICLES.jsonl

It is timed beside what a newsroom would do without digests: a list for each reader, and events to note what was sent.
The server and its articles are those of benchmarks/ranking.py.
"""

import argparse
import asyncio
import time
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import orjson
import uvloop

from benchmarks.load import CONNECTIONS, hammer
from benchmarks.ranking import read_events, serving

LIVE, READERS, READS, SAMPLE = 10_000, 10_000, 10, 1_000


@contextmanager
def timed(label, count):
    started = time.perf_counter()
    yield
    seconds = time.perf_counter() - started
    print(f"{label:36} {count:6,} in {seconds:5.1f} s  {count / seconds:6,.0f} a second", flush=True)


async def mail(session, edition, readers, **options):
    async with session.post("/v1/digests", json={"edition": edition, "readers": readers, **options}) as reply:
        digests = orjson.loads(await reply.read())["digests"]
    sent = [{item["id"] for item in digest["items"]} for digest in digests]
    assert [len(each) for each in sent] == [10] * len(readers)
    return sent


async def one_by_one(session, readers):
    async def connection(turns):
        for reader in turns:
            async with session.get("/v1/recommendations", params={"reader": reader}) as reply:
                items = orjson.loads(await reply.read())["items"]
            events = [{"id": each["id"], "reader": reader, "article": each["id"], "type": "shown"} for each in items]
            await session.post("/v1/events", json={"events": events})

    turns = iter(readers)
    await asyncio.gather(*(connection(turns) for _ in range(CONNECTIONS)))


async def main(path):
    readers = [f"r{number}" for number in range(READERS)]
    async with (
        serving(path, LIVE) as server,
        aiohttp.ClientSession(server.url, headers=dict(server.headers), raise_for_status=True) as session,
    ):
        for first in range(0, READERS, 500):
            events = [event for number in range(first, first + 500) for event in read_events(number, LIVE, READS)]
            await session.post("/v1/events", json={"events": events})
        await session.put("/v1/placements/blend", json={"strategy": "hybrid", "caps": {"source": 3}})

        with timed("digests, learned", READERS):
            monday = await mail(session, "monday", readers)
        with timed("the same edition again", READERS):
            assert await mail(session, "monday", readers) == monday
        with timed("the next edition, hybrid with caps", READERS):
            tuesday = await mail(session, "tuesday", readers, placement="blend")
        assert not any(one & other for one, other in zip(monday, tuesday, strict=True))
        with timed("a list and its events, one by one", SAMPLE):
            await one_by_one(session, readers[:SAMPLE])
        for label, query in ("hybrid", {"strategy": "hybrid"}), ("a placement with caps", {"placement": "blend"}):
            queries = [query | {"reader": reader} for reader in readers[:SAMPLE]]
            await hammer(session, queries)
            print(f"lists, {label:29} {await hammer(session, queries, seconds=3)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    uvloop.run(main(parser.parse_args().path))
