"""Gopidi's worked examples, through the HTTP API and Solr."""

import pytest

SETTINGS = {"matching": "plain"}

CATEGORIES = {
    "A1": {"Sports": 0.3, "Entertainment": 0.4, "Science": 0.7},
    "A2": {"Crime": 0.8, "Entertainment": 0.1, "Politics": 0.9},
    "A3": {"Entertainment": 0.6, "Politics": 0.8},
    "A4": {"Crime": 0.7, "Entertainment": 0.2, "Science": 0.3},
    "A5": {"Sports": 0.4, "Entertainment": 0.3},
}
# One word each, and all as rare: Solr then gives every hit the same score, so the number of posts sets popularity.
WORDS = {"A1": "volcano", "A2": "harbour", "A3": "orchestra", "A4": "glacier", "A5": "marathon"}
POSTS = {"A1": 14, "A2": 17, "A3": 24, "A4": 12, "A5": 13}


@pytest.fixture(scope="module", autouse=True)
def example(server):
    server.add_articles(*({"id": name, "title": WORDS[name], "categories": CATEGORIES[name]} for name in CATEGORIES))
    server.add_posts(*(WORDS[name] for name, count in POSTS.items() for _ in range(count)))
    server.set_profile("reader", {"Entertainment": 70, "Sports": 30})


def scores(server, part="score", **query):
    return {item["id"]: item[part] for item in server.recommend(reader="reader", **query)}


def test_the_profile_as_a_solr_query_gives_the_dot_products(server):
    found = scores(server, strategy="personal")
    assert found == pytest.approx({"A1": 37, "A2": 7, "A3": 42, "A4": 14, "A5": 33})
    assert list(found) == ["A3", "A1", "A5", "A4", "A2"]


def test_each_part_is_scaled_by_its_maximum(server):
    assert scores(server, "popularity", alpha=0.7) == pytest.approx({name: count / 24 for name, count in POSTS.items()})
    assert scores(server, "personal", alpha=0.7) == pytest.approx(
        {"A1": 37 / 42, "A2": 7 / 42, "A3": 1, "A4": 14 / 42, "A5": 33 / 42}
    )


def test_alpha_0_is_the_personal_ranking_and_alpha_1_the_popular_one(server):
    assert list(scores(server, alpha=0)) == list(scores(server, strategy="personal"))
    assert scores(server, alpha=0) == pytest.approx(scores(server, "personal", strategy="personal"))
    assert list(scores(server, alpha=1)) == list(scores(server, strategy="popular")) == ["A3", "A2", "A1", "A5", "A4"]


def test_the_maxima_are_over_all_live_articles_whatever_is_listed(server):
    server.set_profile("other", {"Entertainment": 70, "Sports": 30})
    server.add_reads("other", "A3")
    (first,) = server.recommend(reader="other", alpha=0.7, limit=1)
    assert (first["id"], first["popularity"]) == ("A1", pytest.approx(14 / 24))
    assert first["personal"] < 0.9


def test_the_blend_gives_the_printed_table(server):
    # The paper blends a personal score of 21 for A5, which is its Entertainment weight alone.
    server.add_articles({"id": "A5", "title": WORDS["A5"], "categories": {"Entertainment": 0.3}})
    try:
        printed = {"A1": 0.673, "A2": 0.546, "A3": 1.0, "A4": 0.450, "A5": 0.529}
        assert scores(server, alpha=0.7) == pytest.approx(printed, abs=5e-4)
    finally:
        server.add_articles({"id": "A5", "title": WORDS["A5"], "categories": CATEGORIES["A5"]})
