"""What each kind of work costs the Compose stack, and whether its memory stays flat under a steady load.

python -m benchmarks.soak [MINUTES]
"""

import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import psutil

from services.cli.demo import SAMPLE
from services.common.contracts.topics import SERVICES
from tests.support.compose import Stack

ARTICLES, READERS = 2_000, 2_000
CONTAINERS = ("nginx", *SERVICES, "solr", "postgres")
MAX_GROWTH = 0.05


def sample(kind):
    return [json.loads(line) for line in (SAMPLE / f"{kind}.jsonl").read_text(encoding="utf-8").splitlines()]


class Traffic:
    """Articles and readers come from fixed sets, so that nothing has a reason to grow. Posts and events are new."""

    def __init__(self, api):
        self._api, self._random, self._ids = api, random.Random(1), count()
        self._articles, self._posts = sample("articles"), sample("posts")
        self._words = " ".join(article["body"] for article in self._articles).split()
        self._next_article = count()

    def articles(self, many, **query):
        def one(number):
            text = {"title": " ".join(self._random.sample(self._words, 9)), "body": self._some(self._articles)["body"]}
            return {"id": f"a{number}", "url": f"https://news.example/{number}", **text}

        self._send("articles", [one(next(self._next_article) % ARTICLES) for _ in range(many)], query)

    def posts(self, many, **query):
        def one(number):
            text = f"{self._some(self._posts)['text']} {self._some(self._words)}"
            return {"id": f"p{number}", "author": f"u{number}", "text": text}

        self._send("posts", [one(next(self._ids)) for _ in range(many)], query)

    def events(self, many, **query):
        def one(reader):
            kind = "read" if self._random.random() < 0.1 else "shown"
            article = f"a{self._random.randrange(ARTICLES)}"
            return {"id": f"e{next(self._ids)}", "reader": reader, "article": article, "type": kind}

        self._send("events", [one(reader) for reader in self._readers(many // 10) for _ in range(10)], query)

    def lists(self, many, **_):
        for reader in self._readers(many):
            assert self._api.recommend(reader=reader)

    def _readers(self, many):
        return [f"r{self._random.randrange(READERS)}" for _ in range(many)]

    def _some(self, items):
        return self._random.choice(items)

    def _send(self, kind, items, query):
        self._api.post(f"/v1/{kind}", json={kind: items}, params=query).raise_for_status()


class Meter:
    def __init__(self, stack):
        self._stack = stack

    def cpu(self):
        """Seconds so far, with those of children that have ended."""
        return self._summed(lambda process: sum(process.cpu_times()[:4]))

    def memory(self):
        """Megabytes of the heap and other private memory; files that the system caches are left out."""
        return self._summed(lambda process: (process.memory_info().rss - process.memory_info().shared) / 1e6)

    def _summed(self, measure):
        sums = dict.fromkeys(CONTAINERS, 0.0)
        for name in CONTAINERS:
            for process in self._stack.processes(name):
                with suppress(psutil.NoSuchProcess):
                    sums[name] += measure(process)
        return sums

    def stored(self):
        size = "SELECT pg_database_size('broadsheet')"
        return int(self._stack.run("exec", "-T", "postgres", "psql", "-Atc", size).stdout)


def costs(traffic, meter):
    """Processor time, which other work on the machine hardly changes, less what the stack uses when idle."""

    def spent(work):
        before, began = meter.cpu(), time.monotonic()
        work()
        after = meter.cpu()
        return {name: after[name] - before[name] for name in CONTAINERS}, time.monotonic() - began

    found = {}
    idle, idle_for = spent(lambda: time.sleep(20))
    print(f"idle: {sum(idle.values()) / idle_for:.0%} of a core")
    for kind, batches, size in [("articles", 4, 500), ("posts", 10, 1000), ("events", 100, 1000), ("lists", 1, 3000)]:
        stored = meter.stored()
        used, seconds = spent(lambda: [getattr(traffic, kind)(size, wait=True) for _ in range(batches)])  # noqa: B023
        each = {name: 1000 * (used[name] - idle[name] * seconds / idle_for) / (batches * size) for name in used}
        most = ", ".join(f"{name} {ms:.2f}" for name, ms in each.items() if ms > 0.03 * sum(each.values()))
        disk = (meter.stored() - stored) / (batches * size)
        print(f"{kind}: {sum(each.values()):.2f} ms of CPU each ({most}), {disk:,.0f} bytes stored", flush=True)
        found[kind] = sum(each.values()) / 1000, disk
    for readers in (100_000, 1_000_000, 10_000_000):
        # The assumptions are those of docs/sizing.md: a list a day for each reader, and 11 events a list.
        cores = 2 * 5 * readers / 86_400 * (found["lists"][0] + 11 * found["events"][0])
        print(f"{readers:,} readers: {cores:.1f} cores, {30 * 11 * readers * found['events'][1] / 1e9:,.0f} GB")


def soak(traffic, meter, minutes):
    deadline, done = time.monotonic() + 60 * minutes, {}

    def each_second(kind, many):
        while (began := time.monotonic()) < deadline:
            getattr(traffic, kind)(many)
            done[kind] = done.get(kind, 0) + many
            time.sleep(max(0, began + 1 - time.monotonic()))

    with ThreadPoolExecutor() as pool:
        rates = {"articles": 1, "posts": 20, "events": 100, "lists": 20}
        running, samples = [pool.submit(each_second, *rate) for rate in rates.items()], []
        while time.monotonic() < deadline:
            samples.append(meter.memory())
            time.sleep(10)
    for each in running:
        each.result()
    print(", ".join(f"{many:,} {kind}" for kind, many in done.items()), f"in {minutes:g} minutes. MB in each fifth:")
    fifths = [samples[part * len(samples) // 5 : (part + 1) * len(samples) // 5] for part in range(5)]
    medians = {name: [statistics.median(each[name] for each in fifth) for fifth in fifths] for name in CONTAINERS}
    for name, row in (medians | {"all": list(map(sum, zip(*medians.values(), strict=True)))}).items():
        print(f"{name:<11}", *(f"{mb:6.0f}" for mb in row))
    # Caches fill during the first fifth.
    grown = [name for name, row in medians.items() if row[-1] - row[1] > max(MAX_GROWTH * row[1], 10)]
    assert not grown, f"memory keeps growing in {grown}"
    print("Memory is flat.")


if __name__ == "__main__":
    with Stack() as stack:
        traffic, meter = Traffic(stack.up().api), Meter(stack)
        costs(traffic, meter)
        soak(traffic, meter, float(sys.argv[1]) if sys.argv[1:] else 10)
