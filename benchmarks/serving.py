"""The whole stack at 10,000 live articles and 1,000 readers: `hybrid` lists, a warm start and memory.

    python -m benchmarks.serving ARTICLES.jsonl POSTS.jsonl [--keep FOLDER]

Lists are timed beside the paper's design, which asks Solr and popularity for every score on each request.
"""

import argparse
import json
import multiprocessing
import random
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import aiohttp
import httpx
import orjson
import psutil
import uvicorn
import uvloop
from fastapi import FastAPI
from more_itertools import chunked

from benchmarks.load import hammer
from services.cli.launcher.solr import free_port
from services.common import clock
from services.common.settings import Settings
from services.common.solr import Core
from services.hybrid.personal import personal_scores
from tests.support.server import Server, eventually

ARTICLES, READERS, READS, POSTS = 10_000, 1_000, 20, 10_000


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def articles(path, count):
    """Made of real sentences, mixed so that they are not all reports of the same few stories."""
    sentences = [each for row in rows(path) for each in re.split(r"(?<=\.)\s+", row["body"]) if len(each) > 60]
    draw = random.Random(0)
    for number in range(count):
        title, summary, *body = draw.sample(sentences, 14)
        yield {
            "id": str(number),
            "url": f"https://paper{number % 30}.example/{number}",
            "title": " ".join(title.split()[:12]),
            "summary": summary,
            "body": " ".join(body),
            "published_at": clock.iso(clock.now() - draw.uniform(0, 2 * clock.DAY)),
        }


def fill(server, arguments):
    for batch in chunked(articles(arguments.articles, ARTICLES), 1000):
        server.write("/v1/articles", {"articles": batch})
    server.add_posts(*islice(rows(arguments.posts), POSTS))
    draw, categories = random.Random(0), [each["name"] for each in server.read("/v1/categories")["items"]]
    events = []
    for reader in range(READERS):
        weights = {category: draw.randint(1, 100) for category in draw.sample(categories, 5)}
        server.write(f"/v1/readers/r{reader}/profile", {"categories": weights}, method="PUT", wait=False)
        read = draw.sample(range(ARTICLES), READS)
        events += [{"id": str(each), "reader": f"r{reader}", "article": str(each), "type": "read"} for each in read]
    for batch in chunked(events, 5000):
        server.write("/v1/events", {"events": batch})


def serve_the_papers_way(port, url, headers, solr_url):
    app, api = FastAPI(), httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
    core = Core("categories", Settings(solr_url=solr_url))

    @app.get("/v1/recommendations")
    def recommend(reader: str):
        profile = api.get(f"/v1/readers/{reader}/profile").json()["categories"]
        personal = personal_scores(core, profile, since=clock.DAY, rows=ARTICLES)
        talk = orjson.loads(api.get("/v1/popularity", params={"limit": ARTICLES}).content)["items"]
        popular = {item["id"]: item["score"] for item in talk}
        most_personal, most_popular = max(personal.values()), max(popular.values())
        blended = {
            each: 0.3 * popular.get(each, 0) / most_popular + 0.7 * personal.get(each, 0) / most_personal
            for each in personal.keys() | popular.keys()
        }
        return [{"id": each, "reason": ""} for each in sorted(blended, key=blended.get, reverse=True)[:10]]

    uvicorn.run(app, port=port, log_level="warning")


def family(server):
    process = psutil.Process(server.process.pid)
    return [process, *process.children(recursive=True)]


def solr_url_of(server):
    solr = next(process for process in family(server) if process.name() == "java")
    return f"http://127.0.0.1:{listening_port(solr)}/solr"


def listening_port(process):
    return next((each.laddr.port for each in process.net_connections() if each.status == psutil.CONN_LISTEN), None)


def print_memory(server, when):
    sizes = [(process.name(), process.memory_info().rss >> 20) for process in family(server)]
    parts = ", ".join(f"{name} {size}" for name, size in sizes if size > 5)
    print(f"{when}: {sum(size for _, size in sizes):,} MB resident ({parts})", flush=True)


async def lists(url, headers, label, seconds):
    queries = [{"reader": f"r{reader}", "strategy": "hybrid"} for reader in range(READERS)]
    async with aiohttp.ClientSession(url, headers=headers, raise_for_status=True) as session:
        await hammer(session, queries, seconds=seconds / 2)
        timing = await hammer(session, queries, seconds=seconds)
    print(f"{label}: {timing}", flush=True)
    return timing.rate


def compare(server):
    port, headers = free_port(), dict(server.headers)
    theirs = multiprocessing.Process(target=serve_the_papers_way, args=(port, server.url, headers, solr_url_of(server)))
    ours = uvloop.run(lists(server.url, headers, "hybrid", 8))
    theirs.start()
    try:
        eventually(lambda: listening_port(psutil.Process(theirs.pid)))
        baseline = uvloop.run(lists(f"http://127.0.0.1:{port}", headers, "all scores on each request", 8))
    finally:
        theirs.terminate()
    print(f"{ours / baseline:.0f}x")


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("articles", type=Path, help="JSON Lines with a `body`")
    parser.add_argument("posts", type=Path, help="JSON Lines with an `id` and a `text`")
    parser.add_argument("--keep", type=Path, help="load this folder if it is new, and otherwise only measure")
    return parser.parse_args()


def main():
    arguments = parse_arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(arguments.keep or Path(scratch), matching="plain")
        try:
            if not server.data.exists():
                fill(server.start(), arguments)
                print_memory(server, "after loading")
                server.stop()
            started = time.perf_counter()
            server.start()
            print(f"warm start: {time.perf_counter() - started:.1f} s")
            # The similarity tree is built in the background after a start.
            eventually(lambda: family(server)[0].cpu_percent(1) < 15)
            compare(server)
            print_memory(server, "after serving")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
