"""Lists and posts beside the plain ways to do them, on the same data and the same Solr."""

import multiprocessing
import os
from itertools import islice

import httpx
import orjson
import psutil
import uvicorn
from fastapi import FastAPI

from benchmarks.posts import BASELINE_POSTS, one_call_a_post, through_the_api
from benchmarks.speed.corpus import QUOTING_SHARE
from benchmarks.speed.deployments import listening_port
from benchmarks.speed.lists import SECONDS, lists
from benchmarks.speed.report import Figure
from services.common import clock
from services.common.settings import Settings
from services.common.solr.core import SolrCore
from services.hybrid.recommendations.solr_scores import personal_scores
from services.server.embedded_solr.process import free_port
from tests.support.server import Api, eventually

POSTS = 10_000


def beside_pysolr(deployment, size, corpus):
    # Java compiles as it goes, so the first round is not reported.
    for name, quoting in (
        (None, QUOTING_SHARE),
        ("the file's posts", 0),
        ("posts, a tenth quoting articles", QUOTING_SHARE),
    ):
        posts = list(islice(corpus.posts(os.urandom(4).hex(), size.articles, quoting=quoting), POSTS))
        ours = through_the_api(deployment.api, posts)
        deployment.wait_until_idle()
        theirs, _ = one_call_a_post(deployment.solr_url(), posts[:BASELINE_POSTS])
        if name:
            yield Figure(f"{name}, by one pysolr call each", theirs, "/s", max_slowdown=None)
            yield Figure(f"{name}, by API beside that", ours / theirs, "x", 6, None)


def beside_the_paper(deployment, size, _corpus):
    """Its design asks Solr and popularity for every score on each request."""
    api, port = deployment.api, free_port()
    theirs = multiprocessing.get_context("spawn").Process(
        target=_serve_the_papers_way, args=(port, api.url, api.key, deployment.solr_url(), size.articles)
    )
    theirs.start()
    try:
        eventually(lambda: listening_port(psutil.Process(theirs.pid)))
        baseline = Api(f"http://127.0.0.1:{port}")
        lists(baseline, "hybrid", seconds=SECONDS / 2)
        slow = lists(baseline, "hybrid", seconds=SECONDS).rate
    finally:
        theirs.terminate()
    deployment.wait_until_idle()
    lists(api, "hybrid")
    yield Figure("lists by asking Solr for every score", slow, "/s", max_slowdown=None)
    yield Figure("`hybrid` beside that", lists(api, "hybrid", seconds=SECONDS).rate / slow, "x", 40, None)


def _serve_the_papers_way(port, url, key, solr_url, articles):
    app, core = FastAPI(), SolrCore("categories", Settings(solr_url=solr_url))
    api = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)

    @app.get("/v1/recommendations")
    def recommend(reader: str):
        profile = api.get(f"/v1/readers/{reader}/profile").json()["categories"]
        personal = personal_scores(core, profile, since=clock.DAY, rows=articles)
        chart = orjson.loads(api.get("/v1/popularity", params={"limit": articles}).content)["items"]
        popular = {item["id"]: item["score"] for item in chart}
        most_personal, most_popular = max(personal.values()), max(popular.values())
        blended = {
            each: 0.3 * popular.get(each, 0) / most_popular + 0.7 * personal.get(each, 0) / most_personal
            for each in personal.keys() | popular.keys()
        }
        return [{"id": each, "reason": ""} for each in sorted(blended, key=blended.get, reverse=True)[:10]]

    uvicorn.run(app, port=port, log_level="warning")
