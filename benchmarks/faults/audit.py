"""Compares a server with the writes that it acknowledged. Each function yields what is lost or counted twice."""

import math
from collections import Counter, defaultdict
from urllib.parse import quote

from services.common.contracts.topics import ARTICLE_COUNTS
from services.ranking.catalog.decayed_counts import READS


def discrepancies(deployment, acknowledged, *, complete=True):
    """Unless `complete`, the server may hold further writes, so only losses are looked for."""
    writes = defaultdict(list)
    for kind, item in acknowledged:
        writes[kind] += item if isinstance(item, list) else [item]
    streamed = [
        post | {"id": "at://did:plc:{id}/app.bsky.feed.post/{id}".format(**post)} for post in writes["streamed"]
    ]
    yield from _posts(deployment, writes["posts"] + (streamed if complete else []), complete)
    yield from _events(deployment, writes["events"], complete)
    yield from _articles(deployment.api, writes["article"], set(writes["withdrawal"]), complete)
    for reader, sports in writes["profile"]:
        shares = deployment.api.get(f"/v1/readers/{reader}/profile").json().get("categories", {})
        if not shares or not math.isclose(shares["Sports"] / sum(shares.values()), sports / 100, rel_tol=1e-3):
            yield f"the profile of {reader} is {shares}"


def _posts(deployment, posts, complete):
    earned = Counter()
    for post in posts:
        stored = deployment.api.get(f"/v1/posts/{quote(post['id'], safe='')}").json()
        if not stored.get("counts_for", {}).get(post["subject"]):
            yield f"post {post['id']} does not count for its article: {stored}"
        earned.update(stored.get("counts_for", {}))
    scores = {item["id"]: item["score"] for item in deployment.api.read("/v1/popularity", limit=100_000)["items"]}
    for article in {post["subject"] for post in posts} if complete else ():
        if not math.isclose(scores.get(article, 0), earned[article], rel_tol=1e-6):
            yield f"{article} has a score of {scores.get(article)}, but its posts add up to {earned[article]}"


def _events(deployment, events, complete):
    for reader, sent in Counter(event["reader"] for event in events).items():
        records = deployment.api.get(f"/v1/readers/{reader}/data").json().get("records", {})
        if (kept := len(records.get("events", ()))) != sent:
            yield f"{reader} has {kept} events of {sent}"
    reads = Counter(event["article"] for event in events)
    if complete and reads:
        rows = deployment.internal("profile", f"{ARTICLE_COUNTS.path}/lookup", list(reads))["changes"]
        if (counted := {row["id"]: round(row["counts"][READS][-1]) for row in rows}) != reads:
            yield f"reads are counted as {counted}, not {dict(reads)}"


def _articles(api, articles, withdrawn, complete):
    # Unless the record of writes is complete, it may lack the withdrawal of the newest article.
    for article in articles if complete else articles[:-1]:
        key = article["id"]
        shown = {
            "stored": api.get(f"/v1/articles/{key}").is_success,
            "searchable": [item["id"] for item in api.read("/v1/search", q=article["title"])["items"]] == [key],
            "listed": [item["id"] for item in api.recommend(strategy="latest", tag=key)] == [key],
        }
        if set(shown.values()) != {key not in withdrawn}:
            yield f"article {key} ({'withdrawn' if key in withdrawn else 'live'}) is {shown}"
