import time

import pytest

from services.cli.demo import dated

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
