import time

import pytest

from services.cli.demo import dated
from services.common import clock
from tests.support.server import eventually

SETTINGS = {"matching": "plain"}
FORMULAS = ["hybrid", "personal", "popular", "latest"]
YEAR = 365 * 86400
VOLCANO = {
    "eruption": ("Mount Keldra volcano erupts, and lava forces Tarn villagers to flee", 0),
    "copy": ("Lava forces Tarn villagers to flee as Mount Keldra volcano erupts", 0),
    "warning": ("Geologists warn that magma is rising under the Mount Keldra volcano", 2 * YEAR),
    "ash": ("Ash from the Keldra volcano grounds flights for a week after the eruption", YEAR),
    "secret": ("Report finds that the Keldra volcano's lava barriers were never built", YEAR / 2),
    "lamps": ("Lava lamps are back in fashion for student bedrooms", 0),
    "alone": ("Quokka befriends xylophonist", 0),
}


@pytest.fixture(scope="module", autouse=True)
def news(server):
    ours = [
        {"id": name, "title": title, "published_at": time.time() - age, "source": name}
        | ({"embargo_until": time.time() + YEAR} if name == "secret" else {})
        for name, (title, age) in VOLCANO.items()
    ]
    server.add_articles(*dated("articles.jsonl", "published_at"), *ours)
    server.add_posts(*dated("posts.jsonl", "created_at"))
    server.set_profile("fan", {"Sports": 100})


def ids(items):
    return [item["id"] for item in items]


def top_category(item):
    return max(item["categories"], key=item["categories"].get)


@pytest.mark.parametrize("category", ["Sports", "Arts", "Life Style"])
def test_a_profile_brings_its_category_and_says_so(server, category):
    server.set_profile(category, {category: 1})
    items = server.recommend(reader=category, strategy="personal", limit=5)
    assert {top_category(item) for item in items} == {category}
    assert {item["reason"] for item in items} == {f"Matches your interest in {category}"}


def test_solr_agrees_with_alpha_0_to_the_end_of_a_long_list(server):
    server.set_profile("wide", {"Politics": 3, "Life Style": 2, "Health": 1, "World": 1, "Business": 1, "People": 1})
    server.add_reads("wide", *ids(server.recommend(reader="wide", alpha=0, limit=120)))
    solr, memory = (server.recommend(reader="wide", limit=5, **how) for how in ({"strategy": "personal"}, {"alpha": 0}))
    assert ids(solr) == ids(memory)
    assert [item["personal"] for item in solr] == pytest.approx([item["score"] for item in memory], abs=1e-6)


def test_a_score_is_the_blend_of_the_parts_shown(server):
    items = server.recommend(reader="fan", alpha=0.4, limit=50)
    scores = [item["score"] for item in items]
    assert scores == pytest.approx([0.4 * item["popularity"] + 0.6 * item["personal"] for item in items])
    assert scores == sorted(scores, reverse=True)


def test_latest_is_newest_first(server):
    dates = [item["published_at"] for item in server.recommend(strategy="latest", limit=50)]
    assert dates == sorted(dates, reverse=True)


def test_an_unknown_reader_gets_what_is_popular(server):
    assert ids(server.recommend(reader="stranger", strategy="hybrid")) == ids(server.recommend(strategy="popular"))
    assert server.get("/v1/readers/stranger/profile").status_code == 404


@pytest.mark.parametrize("strategy", FORMULAS)
def test_a_read_counts_in_the_very_next_list(server, strategy):
    reader = f"auth0|{strategy}/1 ?&é"
    before = ids(server.recommend(reader=reader, strategy=strategy))
    event = {"id": "1", "reader": reader, "article": before[0], "type": "read"}
    assert server.post("/v1/events", json={"events": [event]}).is_success
    assert before[0] not in ids(server.recommend(reader=reader, strategy=strategy, limit=1000))


def test_a_read_may_arrive_before_its_article(server):
    server.add_reads("early", "late-article")
    server.add_articles({"id": "late-article", "title": "Lighthouse keeper retires after forty winters"})
    assert "late-article" in ids(server.recommend(strategy="latest"))
    assert "late-article" not in ids(server.recommend(reader="early", strategy="latest"))


@pytest.mark.parametrize("strategy", FORMULAS)
def test_pages_cover_each_story_once(server, strategy):
    whole = server.read("/v1/recommendations", reader="fan", strategy=strategy, limit=1000)
    paged, cursor = [], ""
    while cursor is not None:
        page = server.read("/v1/recommendations", reader="fan", strategy=strategy, limit=40, cursor=cursor)
        paged, cursor = paged + page["items"], page["next_cursor"]
    assert ids(paged) == ids(whole["items"])
    assert len({item["story"] for item in paged}) == len(paged) > 150
    assert whole["next_cursor"] is None


def test_a_withdrawn_article_leaves_and_comes_back_whole_when_posted_again(server):
    top = server.recommend(strategy="popular")[0]
    server.write(f"/v1/articles/{top['id']}", method="DELETE")
    for strategy in FORMULAS:
        assert top["id"] not in server.listed(strategy=strategy, limit=1000)
    server.add_articles(*(each for each in dated("articles.jsonl", "published_at") if each["id"] == top["id"]))
    again = server.recommend(strategy="popular")[0]
    assert (again["id"], again["score"], again["categories"]) == (
        top["id"],
        pytest.approx(top["score"]),
        top["categories"],
    )


def test_an_embargo_lifts_by_itself(server):
    article = {"id": "scoop", "title": "Beekeepers' guild elects a hive of officers"}
    server.add_articles(article | {"embargo_until": clock.iso(clock.now() + clock.DAY)})
    assert "scoop" not in ids(server.recommend(strategy="latest", limit=1000))
    server.add_articles(article | {"embargo_until": clock.iso(clock.now() + 1.5)})
    assert eventually(lambda: "scoop" in ids(server.recommend(strategy="latest", limit=1000)))


def test_the_command_line_sets_a_profile_and_prints_a_list(server):
    assert (
        server.cli("profile", "cli/reader", "sports=3", "Life Style=1").stdout == " 75.0  Sports\n 25.0  Life Style\n"
    )
    best = server.recommend(reader="cli/reader", alpha=0)[0]
    printed = server.cli("recommend", "cli/reader", "--alpha", "0").stdout
    assert best["title"] in printed
    assert best["reason"] in printed


def related(server, **query):
    return {item["id"] for item in server.read("/v1/related", **query)["items"]}


def test_related_articles_come_from_the_whole_archive_without_the_story_or_the_unrelated(server):
    assert related(server, article="eruption") == {"warning", "ash"}
    assert len(related(server, article="eruption", limit=1)) == 1


def test_an_article_can_be_named_by_its_address(server):
    assert related(server, url="https://news.example/eruption?utm_source=mail#top") == {"warning", "ash"}


def test_an_article_like_no_other_has_none(server):
    assert related(server, article="alone") == set()


def test_solr_syntax_in_an_article_is_text(server):
    server.add_articles({"id": '{!x} "${y}', "title": "{!lucene} *:* ${x} (a^9"})
    assert related(server, article='{!x} "${y}') == set()


@pytest.mark.parametrize(
    ("query", "status", "detail"),
    [
        ({}, 422, "article: give either `article` or `url`"),
        ({"article": "nope"}, 404, 'There is no article "nope".'),
        ({"url": "http://[nope"}, 404, "There is no article at http://[nope."),
    ],
)
def test_a_bad_request_names_its_cause(server, query, status, detail):
    reply = server.get("/v1/related", params=query)
    assert (reply.status_code, reply.json()["detail"]) == (status, detail)


def test_a_withdrawn_article_is_no_longer_related(server):
    server.add_articles(
        {"id": "error", "title": "Keldra volcano lava reaches the sea", "published_at": time.time() - YEAR / 4}
    )
    assert "error" in related(server, article="eruption")
    server.delete("/v1/articles/error")
    assert "error" not in related(server, article="eruption")
