"""Posts through `POST /v1/posts`, storage included, beside one pysolr call a post on the same Solr.

    python -m benchmarks.posts FOLDER [--posts 30000] [--matching plain] [--memory]

The folder holds articles.jsonl and posts.jsonl. Every text is distinct, so none is answered from memory.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from itertools import count, islice
from pathlib import Path
from statistics import mean

import psutil
import pysolr
import requests
from more_itertools import chunked

from benchmarks.speed.corpus import rows
from services.ingest.articles.models import ArticleIn
from services.popularity.matching.solr_search import query_of
from tests.support.backends import Backend

BATCH = 5000
BASELINE_POSTS = 1000


def article_fields(row):
    return {name: value for name, value in row.items() if name in ArticleIn.model_fields}


def distinct_posts(folder):
    """Endless: once the file runs out, each text is joined to the end of another."""
    texts, seen = [row["text"] for row in rows(folder / "posts.jsonl")], set()
    for lap in count():
        for n, text in enumerate(texts):
            text += " " + " ".join(texts[(n + lap) % len(texts)].split()[-2:]) if lap else ""
            if (query := hash(query_of(text))) not in seen:
                seen.add(query)
                yield {"id": f"{lap}/{n}", "author": f"{lap}/{n}", "text": text}


def one_call_a_post(solr_url, posts, *, tuned=False):
    """Returns posts a second, and the sums. It has our own handler and a kept connection, and stores nothing.

    `tuned` also spares pysolr the look for a proxy that it makes on every call.
    """
    session = requests.Session()
    session.trust_env = not tuned
    solr, sums = pysolr.Solr(f"{solr_url}/articles", search_handler="match", session=session), Counter()
    started = time.perf_counter()
    for post in posts:
        for hit in solr.search(query_of(post["text"]), df="text_en").docs:
            sums[hit["id"]] += hit["score"]
    return len(posts) / (time.perf_counter() - started), sums


def through_the_api(server, posts):
    started = time.perf_counter()
    *first, last = chunked(posts, BATCH)
    for batch in first:
        server.write("/v1/posts", {"posts": batch}, wait=False)
    server.write("/v1/posts", {"posts": last})
    return len(posts) / (time.perf_counter() - started)


def megabytes(server):
    """Broadsheet's own processes, and the Solr that this benchmark lent it."""
    ours = psutil.Process(server.process.pid)
    solr = [child for child in psutil.Process().children(recursive=True) if child.name() == "java"]
    return [sum(each.memory_info().rss for each in group) >> 20 for group in ([ours, *ours.children()], solr)]


def compare(server, posts, arguments):
    solr_url, sample = server.settings["solr_url"], list(islice(posts, BASELINE_POSTS))
    through_the_api(server, sample)
    if server.settings["matching"] == "plain":
        ours = {item["id"]: item["score"] for item in server.read("/v1/popularity", limit=100_000)["items"]}
        _, theirs = one_call_a_post(solr_url, sample)
        assert ours.keys() == theirs.keys(), "different articles were counted"
        assert all(math.isclose(ours[article], theirs[article]) for article in ours), "the sums differ"
        print(f"the sums of {len(ours):,} articles are the same")
    # Java compiles as it goes, so both ways are run before they are timed.
    through_the_api(server, list(islice(posts, arguments.warm_up)))
    one_call_a_post(solr_url, sample)
    timed = list(islice(posts, arguments.posts))
    before = [one_call_a_post(solr_url, timed[:BASELINE_POSTS], tuned=tuned)[0] for tuned in (False, True)]
    rate = through_the_api(server, timed)
    after = [one_call_a_post(solr_url, timed[-BASELINE_POSTS:], tuned=tuned)[0] for tuned in (False, True)]
    print(f"POST /v1/posts: {rate:,.0f} posts/s")
    for name, *rates in zip(("one pysolr call a post", "the same, tuned"), before, after, strict=True):
        print(f"{name}: {mean(rates):,.0f} posts/s; ours is {rate / mean(rates):.1f}x", flush=True)


def watch_memory(server, posts, arguments):
    for eighth in range(1, 9):
        through_the_api(server, list(islice(posts, arguments.posts // 8)))
        services, solr = megabytes(server)
        print(f"after {arguments.posts // 8 * eighth:,} posts: services {services} MB, Solr {solr} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--posts", type=int, default=30_000)
    parser.add_argument("--warm-up", type=int, default=30_000)
    parser.add_argument("--matching", choices=["plain", "checked"], action="append")
    parser.add_argument("--memory", action="store_true", help="report memory as the posts go in, rather than speed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        backend = Backend(lambda: Path(tempfile.mkdtemp(dir=scratch)))
        with backend.running:
            for matching in arguments.matching or ["plain", "checked"]:
                print(f"MATCHING={matching}", flush=True)
                with backend.server(matching=matching) as server:
                    for articles in chunked(rows(arguments.folder / "articles.jsonl"), 1000):
                        server.write("/v1/articles", {"articles": list(map(article_fields, articles))})
                    (watch_memory if arguments.memory else compare)(server, distinct_posts(arguments.folder), arguments)


if __name__ == "__main__":
    main()
