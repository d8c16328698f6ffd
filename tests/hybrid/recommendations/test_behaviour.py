"""What a reader does, through the API, and what it changes in their lists."""

import os

import pytest

from services.cli.demo import dated

ARTICLES = {each["id"]: each for each in dated("articles.jsonl", "published_at")}


@pytest.fixture(scope="module", autouse=True)
def news(server):
    server.add_articles(*(each | {"categories": {each["section"]: 1}} for each in ARTICLES.values()))


def send(server, reader, kind, *articles, **fields):
    events = [
        {"id": os.urandom(8).hex(), "reader": reader, "article": each, "type": kind} | fields for each in articles
    ]
    return server.post("/v1/events", json={"events": events})


def ids(server, reader, **query):
    return [item["id"] for item in server.recommend(reader=reader, **query)]


def test_the_last_click_counts_in_the_very_next_list(server):
    assert server.read("/v1/recommendations", reader="clicker")["strategy"] == "learned"
    send(server, "clicker", "read", "demo/science-01")
    items = server.recommend(reader="clicker")
    assert "demo/science-01" not in [item["id"] for item in items]
    assert [item["section"] for item in items[:5]].count("Science") >= 3


def test_what_is_shown_and_never_opened_sinks(server):
    first = ids(server, "skimmer")[0]
    for _ in range(6):
        send(server, "skimmer", "shown", first)
    assert first not in ids(server, "skimmer")


def test_a_reader_sees_why_edits_and_resets_their_profile(server):
    path = "/v1/readers/owner/profile"
    server.set_profile("owner", {"Arts": 1})
    send(server, "owner", "read", "demo/crime-01", seconds=90)
    send(server, "owner", "share", "demo/crime-01")
    profile = server.read(path)
    assert profile["categories"] == pytest.approx({"Arts": 80, "Crime": 20}, abs=0.01)
    assert (profile["typed"], profile["behaviour"]) == ({"Arts": 100}, pytest.approx({"Crime": 5}, abs=0.01))
    assert [(each["title"], each["actions"]) for each in profile["influences"]] == [
        (ARTICLES["demo/crime-01"]["title"], ["read", "share"])
    ]
    edit = {"categories": {"Money": 1}, "keep_behaviour": False}
    assert server.write(path, edit, method="PUT")["categories"] == {"Money": 100}
    assert server.delete(path).status_code == 204
    assert server.read(path)["categories"] == {}
    assert "demo/crime-01" not in ids(server, "owner", strategy="latest", limit=500)


def test_ratings_combine_with_typed_weights(server):
    server.set_profile("both", {"Arts": 1})
    rated = server.write("/v1/readers/both/ratings", {"ratings": [{"article": "demo/crime-01", "rating": 2}]})
    assert rated["categories"] == {"Arts": 50, "Crime": 50}


@pytest.mark.parametrize("strategy", ["learned", "tree", "hybrid", "personal", "popular", "latest"])
def test_a_muted_category_leaves_every_list_until_it_is_unmuted(server, strategy):
    def sections():
        return {item["section"] for item in server.recommend(reader=strategy, strategy=strategy, limit=500)}

    server.set_profile(strategy, {"Life Style": 1})
    server.write(f"/v1/readers/{strategy}/mutes", {"kind": "category", "name": "lifestyle"})
    assert len(sections()) == 14
    server.delete(f"/v1/readers/{strategy}/mutes", params={"kind": "category", "name": "life style"})
    assert "Life Style" in sections()


def test_a_followed_town_comes_first_and_a_mute_ends_the_follow(server):
    server.add_articles({"id": "local", "title": "Nether Wallop gets a new bus shelter", "section": "Arts"})
    town = {"kind": "word", "name": "Nether Wallop"}
    server.write("/v1/readers/villager/follows", town)
    assert server.recommend(reader="villager")[0]["reason"] == "Because you follow Nether Wallop"
    server.write("/v1/readers/villager/mutes", town)
    profile = server.read("/v1/readers/villager/profile")
    assert (profile["follows"], profile["mutes"]) == ([], [town])
    assert "local" not in ids(server, "villager", limit=500)
    server.delete("/v1/articles/local", params={"wait": True})


def test_the_trees_interests_have_keywords_from_what_was_read(server):
    read = [f"demo/sports-0{n}" for n in range(1, 6)]
    send(server, "fan", "read", *read)
    interests = server.read("/v1/interests", reader="fan")["items"]
    assert [each["relevance"] for each in interests] == sorted((each["relevance"] for each in interests), reverse=True)
    text = " ".join(f"{ARTICLES[each]['title']} {ARTICLES[each]['summary']}" for each in read).lower()
    assert any(keyword in text for keyword in interests[0]["keywords"])
    assert {each["id"] for each in interests[0]["read"]} <= set(read)
    assert ids(server, "fan", strategy="tree")[0] == interests[0]["unread"][0]["id"]
    assert server.read("/v1/interests", reader="stranger") == {"items": []}


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [("rating", {}, "needs `rating`"), ("read", {"seconds": -1}, "events[0].seconds"), ("loved", {}, "events[0].type")],
)
def test_a_bad_event_is_refused_with_its_cause(server, kind, fields, message):
    reply = send(server, "sloppy", kind, "demo/arts-01", **fields)
    assert reply.status_code == 422
    assert message in reply.json()["detail"]


def test_events_are_imported_from_a_spreadsheet_once(server, tmp_path):
    path = tmp_path / "clicks.csv"
    path.write_text("Clicks\nUser;Item;Event;Time\nkim;demo/arts-01;Click;25.12.2025 10:00\nkim;demo/arts-02;hug;\n")
    first, again = server.cli("import", "events", path), server.cli("import", "events", path)
    assert (first.stdout, again.stdout) == ("Events: 1 new, 0 already known.\n", "Events: 0 new, 1 already known.\n")
    assert "line 4: type:" in first.stderr
    assert server.read("/v1/readers/kim/profile")["categories"] == {"Arts": 100}


def test_bookmarked_articles_are_named_for_retention(server):
    send(server, "saver", "bookmark", "demo/money-01", "demo/money-02")
    send(server, "saver", "unbookmark", "demo/money-02")
    asked = {"articles": ["demo/money-01", "demo/money-02", "demo/money-03"]}
    assert server.post("/internal/profile/saved", json=asked).json() == {"articles": ["demo/money-01"]}
