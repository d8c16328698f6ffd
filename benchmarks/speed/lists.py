"""Lists a second over 8 connections, and digests."""

import os
import random

from benchmarks.speed.dataset import BUSIEST_READER, TIMED_READERS, read
from benchmarks.speed.report import Figure
from benchmarks.speed.timing import HttpCall, load_test, median_ms, seconds_for

SECONDS = 5
# Requests a second, and p99.
GOALS = {"hybrid": (2_000, 10), "learned": (600, 25), "tree": (500, 50)}
DIGESTS = 2_000


def lists(api, strategy, readers=range(TIMED_READERS), **options):
    calls = [HttpCall("/v1/recommendations", {"reader": f"r{reader}", "strategy": strategy}) for reader in readers]
    return load_test(api, calls, check=lambda reply: reply.count(b'"reason"') == 10, **options)


def ranked(deployment, size, _corpus):
    api, rng = deployment.api, random.Random()
    for strategy, (rate, p99) in GOALS.items():
        lists(api, strategy)
        load = lists(api, strategy, seconds=SECONDS)
        yield Figure(f"`{strategy}` lists", load.rate, "/s", rate)
        yield Figure(f"`{strategy}` lists, p99", load.p99_ms, "ms", p99)
        api.write("/v1/events", {"events": [read(rng, size, f"r{reader}") for reader in range(TIMED_READERS)]})
        deployment.wait_until_idle()
        yield Figure(f"`{strategy}` lists, each just after a click", lists(api, strategy).rate, "/s")
    newcomers = rng.sample(range(TIMED_READERS, size.readers), 1_000)
    yield Figure("`learned` lists, each a reader's first", lists(api, "learned", newcomers).rate, "/s")

    def click_and_list(_):
        api.write("/v1/events", {"events": [read(rng, size, BUSIEST_READER)]}, wait=False)
        api.recommend(reader=BUSIEST_READER)

    yield Figure("a click and the next list, for the busiest reader", median_ms(click_and_list), "ms", 100)


def digests(deployment, size, _corpus):
    readers = [f"r{reader}" for reader in random.sample(range(size.readers), DIGESTS)]
    edition = {"edition": os.urandom(4).hex(), "readers": readers}
    yield Figure(
        "digests", DIGESTS / seconds_for(lambda: deployment.api.write("/v1/digests", edition)), "/s", 10_000 / 60
    )
