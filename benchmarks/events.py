"""Events through `POST /v1/events`, each committed before its reply, and the cost of checking a caller.

python -m benchmarks.events [--seconds 6] [--readers 10000]
"""

import argparse
import asyncio
import random
import tempfile
import time
import timeit
from itertools import count
from pathlib import Path

import aiohttp
import numpy as np
import orjson
import psutil
import uvloop
from fastapi import FastAPI, Request

from services.common import access
from services.common.callers import Signer, reader_caller
from services.common.context import Context
from services.common.gate import Gate
from services.common.settings import Settings
from tests.support.backends import Backend

ARTICLES = 2_000
TOKENS = 1_000
IDS = count()


def visit(rng, reader):
    """A box of nine cards, and a click on one of them."""
    shown, same = rng.sample(range(ARTICLES), 9), {"reader": reader, "list_id": f"list {next(IDS)}"}
    kinds = [*(("shown", article) for article in shown), ("read", shown[0])]
    return [same | {"id": f"{next(IDS)}", "article": f"a{article}", "type": kind} for kind, article in kinds]


def lone_event(rng, reader):
    kind = rng.choice(["shown", "read"])
    return {"id": f"{next(IDS)}", "reader": reader, "article": f"a{rng.randrange(ARTICLES)}", "type": kind}


async def measure(server, label, next_call, *, connections, seconds):
    process, latencies, taken = psutil.Process(server.process.pid), [], 0
    cpu, began = sum(process.cpu_times()[:2]), time.perf_counter()

    async def connection(session):
        nonlocal taken
        while time.perf_counter() < began + seconds:
            credential, events = next_call()
            headers = {"Authorization": f"Bearer {credential}", "Content-Type": "application/json"}
            body, started = orjson.dumps({"events": events}), time.perf_counter()
            async with session.post("/v1/events", data=body, headers=headers) as reply:
                assert (await reply.json())["accepted"] == len(events)
            latencies.append(time.perf_counter() - started)
            taken += len(events)

    async with aiohttp.ClientSession(server.url, raise_for_status=True) as session:
        await asyncio.gather(*(connection(session) for _ in range(connections)))
    rate, p99 = taken / (time.perf_counter() - began), 1000 * np.percentile(latencies, 99)
    each = 1e6 * (sum(process.cpu_times()[:2]) - cpu) / taken
    print(f"{label:44} {rate:7,.0f} events/s  p99 {p99:6.1f} ms  server CPU {each:5.0f} µs an event", flush=True)


def check_cost(folder):
    """Microseconds to admit a list request with a reader's token: on first sight of it, and from then on."""
    settings = Settings(data=folder, admin_key="key", signing_key="key", reader_requests_per_minute=10**9)
    app, gate = FastAPI(), Gate(Context("hybrid", settings))
    app.state.parts = {Gate: gate}
    gate.revocations.loaded.set()
    tokens = [Signer(settings).sign(reader_caller(f"r{n}", lasts=3600)) for n in range(10_000)]

    def admit_all():
        for token in tokens:
            headers = [(b"authorization", f"Bearer {token}".encode())]
            scope = {"type": "http", "app": app, "method": "GET", "path": "/v1/recommendations", "headers": headers}
            access.admit(Request(scope | {"query_string": b"placement=home&limit=10"}), frozenset({"read"}))

    return [1e6 * timeit.timeit(admit_all, number=1) / len(tokens) for _ in range(2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6)
    parser.add_argument("--readers", type=int, default=10_000)
    options, rng = parser.parse_args(), random.Random(1)

    def someone():
        return f"r{rng.randrange(options.readers)}"

    def from_a_browser():
        reader = f"r{rng.randrange(TOKENS)}"
        return tokens[reader], [lone_event(rng, reader)]

    with tempfile.TemporaryDirectory() as scratch:
        backend = Backend(lambda: Path(tempfile.mkdtemp(dir=scratch)))
        with backend.running, backend.server() as server:
            server.add_articles(*({"id": f"a{n}", "categories": {"Sports": 1}} for n in range(ARTICLES)))
            tokens = {f"r{n}": server.post(f"/v1/readers/r{n}/tokens").json()["token"] for n in range(TOKENS)}
            runs = [
                (
                    "batches of 1,000, in visits of 10",
                    1,
                    lambda: [e for _ in range(100) for e in visit(rng, someone())],
                ),
                ("batches of 1,000, all unrelated", 1, lambda: [lone_event(rng, someone()) for _ in range(1000)]),
                (
                    "batches of 100, all unrelated, 4 connections",
                    4,
                    lambda: [lone_event(rng, someone()) for _ in range(100)],
                ),
            ]
            for label, connections, batch in runs:
                call = lambda batch=batch: (server.key, batch())  # noqa: E731
                uvloop.run(measure(server, label, call, connections=connections, seconds=options.seconds))
            for connections in (8, 1):
                label = f"singly, with tokens, {connections} at a time"
                uvloop.run(measure(server, label, from_a_browser, connections=connections, seconds=options.seconds))
        print("checking a token: {:.0f} µs at first, then {:.0f} µs".format(*check_cost(Path(scratch))))


if __name__ == "__main__":
    main()
