"""The same amount, added to a site that is already full. An import is linear if its rate is the same at both sizes."""

import json
import os
import random
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.speed.dataset import read, visit
from benchmarks.speed.report import Figure
from benchmarks.speed.timing import HttpCall, load_test, seconds_for, time_during_lists
from services.common import clock
from tests.support.callers import token_for

ARTICLES, POSTS, EVENTS = 1_000, 5_000, 20_000
# Indexes deepen, and a run varies.
ABOUT_LINEAR = 1.5


def fresh_articles(corpus, count):
    return [corpus.article(os.urandom(6).hex()) for _ in range(count)]


def articles(deployment, _size, corpus):
    def add():
        deployment.api.write("/v1/articles", {"articles": fresh_articles(corpus, ARTICLES)}, wait=False)
        deployment.until_recommendable()

    seconds, p99 = time_during_lists(deployment.api, add)
    yield Figure("articles by API, to recommendable", ARTICLES / seconds, "/s", 100, ABOUT_LINEAR)
    yield Figure("lists meanwhile, p99", p99, "ms", 100)
    yield _by_command(deployment, "articles", fresh_articles(corpus, ARTICLES))


def posts(deployment, size, corpus):
    stream = corpus.posts(os.urandom(4).hex(), size.articles)
    # Java compiles as it goes.
    deployment.api.add_posts(*islice(stream, POSTS))
    batch = list(islice(stream, POSTS))
    yield Figure("posts by API", POSTS / seconds_for(lambda: deployment.api.add_posts(*batch)), "/s")
    yield _by_command(deployment, "posts", list(islice(stream, POSTS)))._replace(max_slowdown=3)


def events(deployment, size, _corpus):
    api, rng = deployment.api, random.Random()

    def visits(count):
        readers = (f"r{rng.randrange(size.readers)}" for _ in range(count // 10))
        return [event for reader in readers for event in visit(rng, size, reader, clock.now())]

    def rate(calls, **options):
        load = load_test(api, calls, check=lambda reply: b'"duplicates":0' in reply, **options)
        return load.rate * len(calls[0].body["events"])

    for batch, connections in (1_000, 1), (100, 4):
        calls = [HttpCall("/v1/events", body={"events": visits(batch)}) for _ in range(EVENTS // batch)]
        yield Figure(f"events in batches of {batch:,}", rate(calls, connections=connections), "/s", 5_000, ABOUT_LINEAR)
        deployment.wait_until_idle()
    tokens = {reader: token_for(api, reader) for reader in (f"r{rng.randrange(size.readers)}" for _ in range(200))}
    for connections, goal in (8, 500), (1, None):
        calls = [
            HttpCall("/v1/events", body={"events": [read(rng, size, reader)]}, key=token)
            for reader, token in 10 * list(tokens.items())
        ]
        name = f"events singly from browsers, {connections} at a time"
        yield Figure(name, rate(calls, connections=connections), "/s", goal)
    yield _by_command(deployment, "events", visits(EVENTS))


def _by_command(deployment, kind, rows):
    deployment.wait_until_idle()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{kind}.jsonl")
        file.write_text("\n".join(map(json.dumps, rows)))
        seconds = seconds_for(lambda: deployment.api.cli("import", kind, file).check_returncode())
    return Figure(f"`broadsheet import {kind}`", len(rows) / seconds, "/s", None, ABOUT_LINEAR)
