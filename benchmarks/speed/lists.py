"""Lists a second over 8 connections, and digests."""

import multiprocessing
import os
import random

import httpx
import orjson
import psutil
import uvicorn
from fastapi import FastAPI

from benchmarks.speed.newsroom import DEVOTEE, REGULARS, read
from benchmarks.speed.report import Figure
from benchmarks.speed.sites import listening_port
from benchmarks.speed.timing import Call, hammer, median_ms, seconds_for
from services.cli.launcher.solr import free_port
from services.common import clock
from services.common.settings import Settings
from services.common.solr import Core
from services.hybrid.personal import personal_scores
from tests.support.server import Api, eventually

SECONDS = 5
# Requests a second, and p99.
GOALS = {"hybrid": (2_000, 10), "learned": (600, 25), "tree": (500, 50)}
DIGESTS = 2_000


def lists(api, strategy, readers=range(REGULARS), **options):
    calls = [Call("/v1/recommendations", {"reader": f"r{reader}", "strategy": strategy}) for reader in readers]
    return hammer(api, calls, check=lambda reply: reply.count(b'"reason"') == 10, **options)


def ranked(site, size, _corpus):
    api, draw = site.api, random.Random()
    for strategy, (rate, p99) in GOALS.items():
        lists(api, strategy)
        load = lists(api, strategy, seconds=SECONDS)
        yield Figure(f"`{strategy}` lists", load.rate, "/s", rate)
        yield Figure(f"`{strategy}` lists, p99", load.p99_ms, "ms", p99)
        api.write("/v1/events", {"events": [read(draw, size, f"r{reader}") for reader in range(REGULARS)]})
        site.settle()
        yield Figure(f"`{strategy}` lists, each just after a click", lists(api, strategy).rate, "/s")
    newcomers = draw.sample(range(REGULARS, size.readers), 1_000)
    yield Figure("`learned` lists, each a reader's first", lists(api, "learned", newcomers).rate, "/s")

    def click_and_list(_):
        api.write("/v1/events", {"events": [read(draw, size, DEVOTEE)]}, wait=False)
        api.recommend(reader=DEVOTEE)

    yield Figure("a click and the next list, for the busiest reader", median_ms(click_and_list), "ms", 100)


def digests(site, size, _corpus):
    readers = [f"r{reader}" for reader in random.sample(range(size.readers), DIGESTS)]
    edition = {"edition": os.urandom(4).hex(), "readers": readers}
    yield Figure("digests", DIGESTS / seconds_for(lambda: site.api.write("/v1/digests", edition)), "/s", 10_000 / 60)


def beside_the_paper(site, size, _corpus):
    """Its design asks Solr and popularity for every score on each request."""
    api, port = site.api, free_port()
    theirs = multiprocessing.get_context("spawn").Process(
        target=_serve_the_papers_way, args=(port, api.url, api.key, site.solr_url(), size.articles)
    )
    theirs.start()
    try:
        eventually(lambda: listening_port(psutil.Process(theirs.pid)))
        baseline = Api(f"http://127.0.0.1:{port}")
        lists(baseline, "hybrid", seconds=SECONDS / 2)
        slow = lists(baseline, "hybrid", seconds=SECONDS).rate
    finally:
        theirs.terminate()
    site.settle()
    lists(api, "hybrid")
    yield Figure("lists by asking Solr for every score", slow, "/s", most_slowdown=None)
    yield Figure("`hybrid` beside that", lists(api, "hybrid", seconds=SECONDS).rate / slow, "x", 40, None)


def _serve_the_papers_way(port, url, key, solr_url, articles):
    app, core = FastAPI(), Core("categories", Settings(solr_url=solr_url))
    api = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)

    @app.get("/v1/recommendations")
    def recommend(reader: str):
        profile = api.get(f"/v1/readers/{reader}/profile").json()["categories"]
        personal = personal_scores(core, profile, since=clock.DAY, rows=articles)
        talk = orjson.loads(api.get("/v1/popularity", params={"limit": articles}).content)["items"]
        popular = {item["id"]: item["score"] for item in talk}
        most_personal, most_popular = max(personal.values()), max(popular.values())
        blended = {
            each: 0.3 * popular.get(each, 0) / most_popular + 0.7 * personal.get(each, 0) / most_personal
            for each in personal.keys() | popular.keys()
        }
        return [{"id": each, "reason": ""} for each in sorted(blended, key=blended.get, reverse=True)[:10]]

    uvicorn.run(app, port=port, log_level="warning")
