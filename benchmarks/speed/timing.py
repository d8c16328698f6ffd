"""The three ways in which something is timed: once, again and again, and as fast as the server answers."""

import asyncio
import statistics
import time
from itertools import cycle
from typing import NamedTuple

import aiohttp
import numpy as np
import orjson
import uvloop

CONNECTIONS = 8
ROUNDS = 9


def seconds_for(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_ms(work):
    """`work` is given the round's number, so that it can ask for something new each time. Round 0 is not timed."""
    work(0)
    return 1000 * statistics.median(seconds_for(lambda: work(number)) for number in range(1, ROUNDS + 1))  # noqa: B023


class HttpCall(NamedTuple):
    path: str
    query: dict | None = None
    body: dict | None = None
    """Makes it a POST."""
    key: str | None = None


class LoadResult(NamedTuple):
    rate: float
    p99_ms: float


def load_test(api, calls, *, seconds=None, connections=CONNECTIONS, check=lambda reply: True):
    """Repeats the calls for that long; with no `seconds`, makes each once."""
    turns, latencies = cycle(calls) if seconds else iter(calls), []

    async def connection(session, until):
        for call in turns:
            if (started := time.perf_counter()) > until:
                return
            reply = await _send(session, call, api.key)
            latencies.append(time.perf_counter() - started)
            assert check(reply), reply

    async def run():
        async with aiohttp.ClientSession(api.url, raise_for_status=True) as session:
            until = time.perf_counter() + (seconds or np.inf)
            await asyncio.gather(*(connection(session, until) for _ in range(connections)))

    took = seconds_for(lambda: uvloop.run(run()))
    return LoadResult(len(latencies) / took, 1000 * np.percentile(latencies, 99))


def time_during_lists(api, work, *, lists_a_second=50):
    """The seconds that `work` takes, and the p99 of the lists that are asked for meanwhile.

    They are asked for at a steady rate whether or not the last has come, so that no stall goes uncounted.
    """

    async def one_list(session, number):
        started = time.perf_counter()
        await _send(session, HttpCall("/v1/recommendations", {"reader": f"r{number % 100}"}), api.key)
        return time.perf_counter() - started

    async def run():
        async with aiohttp.ClientSession(api.url, raise_for_status=True) as session:
            working, lists = asyncio.create_task(asyncio.to_thread(seconds_for, work)), []
            while not working.done():
                lists.append(asyncio.create_task(one_list(session, len(lists))))
                await asyncio.sleep(1 / lists_a_second)
            return working.result(), 1000 * np.percentile(await asyncio.gather(*lists), 99)

    return uvloop.run(run())


async def _send(session, call, key):
    headers = {"Authorization": f"Bearer {call.key or key}", "Content-Type": "application/json"}
    method, body = ("POST", orjson.dumps(call.body)) if call.body else ("GET", None)
    async with session.request(method, call.path, params=call.query, data=body, headers=headers) as reply:
        return await reply.read()
