"""Asks for lists over 8 connections, as fast as the server answers."""

import asyncio
import time
from dataclasses import dataclass
from itertools import cycle

import numpy as np

CONNECTIONS = 8


@dataclass
class Timing:
    latencies: list[float]
    seconds: float

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    def __str__(self):
        p50, p99 = np.percentile(self.latencies, [50, 99]) * 1000
        return f"{self.rate:6,.0f} requests/s  p50 {p50:5.1f} ms  p99 {p99:5.1f} ms"


async def hammer(session, queries, *, seconds=None):
    """Goes round the queries for that long; with no `seconds`, asks each once."""
    turns, latencies, began = cycle(queries) if seconds else iter(queries), [], time.perf_counter()

    async def connection():
        for query in turns:
            started = time.perf_counter()
            if seconds and started > began + seconds:
                return
            async with session.get("/v1/recommendations", params=query) as reply:
                assert (await reply.read()).count(b'"reason"') == 10
            latencies.append(time.perf_counter() - started)

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    return Timing(latencies, time.perf_counter() - began)
