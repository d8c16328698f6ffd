"""The same amount, added to a site that is already full. An import is linear if its rate is the same at both sizes."""

import json
import os
import random
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.speed.newsroom import read, visit
from benchmarks.speed.report import Figure
from benchmarks.speed.timing import Call, amid_lists, hammer, seconds_for
from services.common import clock
from tests.support.callers import token_for

ARTICLES, POSTS, EVENTS = 1_000, 5_000, 20_000
# Indexes deepen, and a run varies.
ABOUT_LINEAR = 1.5


def fresh_articles(corpus, count):
    return [corpus.article(os.urandom(6).hex()) for _ in range(count)]


def articles(site, _size, corpus):
    def add():
        site.api.write("/v1/articles", {"articles": fresh_articles(corpus, ARTICLES)}, wait=False)
        site.until_recommendable()

    seconds, p99 = amid_lists(site.api, add)
    yield Figure("articles by API, to recommendable", ARTICLES / seconds, "/s", 100, ABOUT_LINEAR)
    yield Figure("lists meanwhile, p99", p99, "ms", 100)
    yield _by_command(site, "articles", fresh_articles(corpus, ARTICLES))


def posts(site, size, corpus):
    stream = corpus.posts(os.urandom(4).hex(), size.articles)
    # Java compiles as it goes.
    site.api.add_posts(*islice(stream, POSTS))
    batch = list(islice(stream, POSTS))
    yield Figure("posts by API", POSTS / seconds_for(lambda: site.api.add_posts(*batch)), "/s")
    yield _by_command(site, "posts", list(islice(stream, POSTS)))._replace(most_slowdown=3)


def events(site, size, _corpus):
    api, draw = site.api, random.Random()

    def visits(count):
        readers = (f"r{draw.randrange(size.readers)}" for _ in range(count // 10))
        return [event for reader in readers for event in visit(draw, size, reader, clock.now())]

    def rate(calls, **options):
        load = hammer(api, calls, check=lambda reply: b'"duplicates":0' in reply, **options)
        return load.rate * len(calls[0].body["events"])

    for batch, connections in (1_000, 1), (100, 4):
        calls = [Call("/v1/events", body={"events": visits(batch)}) for _ in range(EVENTS // batch)]
        yield Figure(f"events in batches of {batch:,}", rate(calls, connections=connections), "/s", 5_000, ABOUT_LINEAR)
        site.settle()
    tokens = {reader: token_for(api, reader) for reader in (f"r{draw.randrange(size.readers)}" for _ in range(200))}
    for connections, goal in (8, 500), (1, None):
        calls = [
            Call("/v1/events", body={"events": [read(draw, size, reader)]}, key=token)
            for reader, token in 10 * list(tokens.items())
        ]
        name = f"events singly from browsers, {connections} at a time"
        yield Figure(name, rate(calls, connections=connections), "/s", goal)
    yield _by_command(site, "events", visits(EVENTS))


def _by_command(site, kind, rows):
    site.settle()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{kind}.jsonl")
        file.write_text("\n".join(map(json.dumps, rows)))
        seconds = seconds_for(lambda: site.api.cli("import", kind, file).check_returncode())
    return Figure(f"`broadsheet import {kind}`", len(rows) / seconds, "/s", None, ABOUT_LINEAR)
