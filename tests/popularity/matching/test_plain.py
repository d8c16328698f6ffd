"""The published rule, through the API and Solr."""

from collections import Counter

import pysolr
import pytest

from tests.popularity.samples import ABOUT, ARTICLES, EVERYDAY_POSTS, url_of

SETTINGS = {"matching": "plain"}


def chart(server):
    return {item["id"]: item["score"] for item in server.read("/v1/popularity")["items"]}


def one_call_a_post(server, texts):
    solr, sums = pysolr.Solr(f"{server.settings['solr_url']}/articles", search_handler="match"), Counter()
    for text in texts:
        sums.update({hit["id"]: hit["score"] for hit in solr.search(text, df="text_en").docs})
    return dict(sums)


def test_each_posts_ten_best_scores_are_summed_and_nothing_else(server):
    server.add_articles(*ARTICLES, *({"id": f"storm {n}", "title": "Storm" + " warning" * n} for n in range(12)))
    texts = [*ABOUT.values(), *EVERYDAY_POSTS, "storm"] * 5
    posts = [{"id": str(n), "text": text, "author": "one account"} for n, text in enumerate(texts)]
    server.add_posts(*posts, {"id": "link", "text": url_of("comet")}, {"id": "marked up", "text": "<b>Comet</b> 90!"})
    server.add_reads("kim", "rates")

    sums = chart(server)
    assert sums == pytest.approx(one_call_a_post(server, [*texts, "comet"]))
    assert len(server.read(f"/v1/posts/{len(texts) - 1}")["counts_for"]) == 10
    assert server.read("/v1/posts/0")["text"] is None
    for item in server.recommend(strategy="popular"):
        assert item["popularity"] == pytest.approx(sums.get(item["id"], 0) / max(sums.values()))


def test_posts_accepted_before_a_crash_count_once_after_it(server):
    before = chart(server)
    posts = [{"id": f"crash {n}", "text": f"Jupiter {'z' * (n % 40)} {'q' * (n // 40)}"} for n in range(1500)]
    server.write("/v1/posts", {"posts": posts}, wait=False)
    server.process.kill()
    server.process.wait()
    server.start()
    assert server.add_posts(*posts) == {"accepted": 0, "duplicates": 1500, "deleted": 0}
    assert server.read("/v1/popularity")["waiting"] == 0
    gained = chart(server)["comet"] - before.get("comet", 0)
    assert gained == pytest.approx(1500 * one_call_a_post(server, ["Jupiter"])["comet"])
