"""The classifier through HTTP, with the shipped categories."""

import pytest

from services.classifier.categories.taxonomy import parse_taxonomy
from services.common.settings import Settings
from services.common.solr.core import SolrCore
from tests.support.callers import session_for
from tests.support.news import article
from tests.support.server import eventually

FIFTEEN = {"Sports", "Politics", "Business", "Life Style", "Health", "Entertainment", "World", "Money", "Science"}
FIFTEEN |= {"Technology", "Arts", "People", "Crime", "Environment", "Economy"}

# So that the model stays the same from one test to the next.
SETTINGS = {"category_learning": False}

FINAL = {"title": "Rovers win the cup final on penalties", "summary": "Their goalkeeper saved three spot kicks"}
QUAKE = {
    "title": "Earthquake kills twelve in northern Chile",
    "summary": "Rescuers are searching collapsed homes in Antofagasta after the magnitude 7.1 tremor",
}
SAME_QUAKE = {
    "title": "Twelve dead as powerful earthquake hits Chile",
    "summary": "A magnitude 7.1 quake brought down buildings near Antofagasta",
}


def classification(server, article):
    return server.read(f"/v1/categories/articles/{article}")


def correct(server, article, categories):
    return server.write(f"/v1/categories/corrections/{article}", {"categories": categories}, method="PUT")


def indexed_weight(server, article, term):
    core = SolrCore("categories", Settings(solr_url=server.settings["solr_url"]))
    found = core.search("{!func}payload(weights,$c)", c=term, fq="{!term f=id v=$a}", a=article, fl="score")
    return next((each["score"] for each in found["response"]["docs"]), None)


def test_the_papers_fifteen_categories_ship(server):
    items = server.read("/v1/categories")["items"]
    assert {each["name"] for each in items} == FIFTEEN
    assert all(each.keys() == {"name", "description"} for each in items)


def test_texts_get_three_categories_with_no_training(server):
    texts = {
        "Sports": "Batsman's century seals the series",
        "Economy": "Prices rose faster in March, putting pressure on the central bank",
        "Science": "Probe sends back first pictures of Saturn's icy moon",
        "Life Style": "A quick mushroom risotto for cold nights",
        "Crime": "Burglar jailed after fingerprints are found at the scene",
    }
    results = [each["categories"] for each in server.write("/v1/classify", {"texts": list(texts.values())})["results"]]
    assert [next(iter(each)) for each in results] == list(texts)
    for weights in (list(each.values()) for each in results):
        assert len(weights) == 3
        assert weights == sorted(weights, reverse=True)
        assert weights[-1] > 0


def test_an_article_gets_the_categories_of_its_text(server):
    server.add_articles({"id": "sport/2026/final", **FINAL})
    expected = server.write("/v1/classify", {"texts": ["{title}. {summary}".format(**FINAL)]})["results"][0]
    found = classification(server, "sport/2026/final")
    assert found["origin"] == "model"
    assert found["categories"] == pytest.approx(expected["categories"], abs=0.002)
    assert indexed_weight(server, "sport/2026/final", "Sports") == pytest.approx(found["categories"]["Sports"])


def test_given_categories_reach_solr_as_they_are(server):
    server.add_articles({"id": "given", "categories": {"lifestyle": 0.5, "Cats|Dogs": 0.7}})
    assert classification(server, "given")["categories"] == {"Cats|Dogs": 0.7, "Life Style": 0.5}
    assert indexed_weight(server, "given", "Life Style") == 0.5
    assert indexed_weight(server, "given", "Cats%7CDogs") == pytest.approx(0.7)


def test_a_section_decides_the_top_category(server):
    server.add_articles({"id": "sectioned", "section": "Tech", **FINAL})
    found = classification(server, "sectioned")
    assert (found["origin"], list(found["categories"])[:2]) == ("section", ["Technology", "Sports"])


def test_a_correction_outlasts_updates_until_it_is_taken_back(server):
    server.add_articles({"id": "corrected", **FINAL})
    correct(server, "corrected", {"business": 3, "Money": 1})
    assert indexed_weight(server, "corrected", "Business") == 0.75

    server.add_articles({"id": "corrected", "title": "A new headline", "categories": {"Arts": 1}})
    assert classification(server, "corrected")["categories"] == {"Business": 0.75, "Money": 0.25}
    assert "corrected" in [each["article"] for each in server.read("/v1/categories/corrections")["items"]]

    server.write("/v1/categories/corrections/corrected", method="DELETE")
    assert classification(server, "corrected")["categories"] == {"Arts": 1}


def test_a_withdrawn_article_leaves_the_core(server):
    server.add_articles({"id": "withdrawn", "categories": {"Arts": 1}})
    server.write("/v1/articles/withdrawn", method="DELETE")
    assert indexed_weight(server, "withdrawn", "Arts") is None
    assert server.get("/v1/categories/articles/withdrawn").status_code == 404


def test_two_publishers_reports_of_one_event_are_a_story(server):
    server.add_articles({"id": "quake-1", "url": "https://planet.example/1", **QUAKE})
    server.add_articles({"id": "quake-2", "url": "https://bugle.example/2", **SAME_QUAKE})
    (story,) = server.read("/v1/stories")["items"]
    assert [each["id"] for each in story["articles"]] == ["quake-1", "quake-2"]
    assert SAME_QUAKE["title"] in server.cli("stories").stdout


def test_an_editor_can_page_through_a_category(server):
    server.add_articles(*({"id": f"gala-{number}", "categories": {"People": 1}} for number in range(3)))
    query = {"category": "people", "origin": "given", "limit": 2}
    first = server.read("/v1/categories/articles", **query)
    second = server.read("/v1/categories/articles", cursor=first["next_cursor"], **query)
    assert sorted(each["id"] for each in first["items"] + second["items"]) == ["gala-0", "gala-1", "gala-2"]
    assert second["next_cursor"] is None


def test_commands_correct_an_article(server):
    server.add_articles({"id": "by/command", **FINAL})
    corrected = server.cli("categories", "correct", "by/command", "arts=3", "Life Style=1")
    assert "Arts 0.75, Life Style 0.25, by a correction" in corrected.stdout
    assert "by the model" in server.cli("categories", "uncorrect", "by/command").stdout


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/v1/classify", {"texts": []}, 422, "texts: List should have at least 1 item"),
        ("POST", "/v1/classify", {"texts": [7]}, 422, "texts[0]: Input should be a valid string"),
        ("PUT", "/v1/categories", {"items": [{"name": "All"}]}, 422, "at least 2 items"),
        ("PUT", "/v1/categories", {"items": [{"name": "Arts"}, {"name": "arts"}]}, 422, "both Arts and arts"),
        ("PUT", "/v1/categories/corrections/known", {"categories": {"Sprots": 1}}, 422, 'unknown category "Sprots"'),
        ("PUT", "/v1/categories/corrections/known", {"categories": {"Arts": 0}}, 422, "greater than 0"),
        ("PUT", "/v1/categories/corrections/nobody", {"categories": {"Arts": 1}}, 404, 'No article "nobody"'),
        ("GET", "/v1/categories/articles?cursor=x", None, 422, "cursor"),
    ],
)
def test_bad_input_names_its_cause(server, method, path, body, status, cause):
    server.add_articles({"id": "known"})
    reply = server.request(method, path, json=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_search_filters_by_the_strongest_category(server):
    given = {"otter-1": {"Life Style": 2, "Arts": 1}, "otter-2": {"Arts": 1}, "otter-3": {"Money": 1}}
    server.add_articles(*({"id": name, "title": "Otter", "categories": weights} for name, weights in given.items()))

    def found(*categories):
        return sorted(hit["id"] for hit in server.read("/v1/search", q="otter", category=categories)["items"])

    assert found("life style") == ["otter-1"]
    assert found("Arts", "Money") == ["otter-2", "otter-3"]
    assert found("{!func}1", "*", "Money") == ["otter-3"]
    assert found("Crime") == []
    assert 'unknown category "Sprots"' in server.get("/v1/search?category=Sprots").json()["detail"]
    correct(server, "otter-3", {"Life Style": 1})
    assert found("life style") == ["otter-1", "otter-3"]


def test_a_newsroom_replaces_the_categories_with_their_readers_and_goes_back(server, tmp_path):
    server.add_articles({"id": "replaced", **FINAL}, {"id": "put-right", **FINAL})
    correct(server, "put-right", {"Science": 1, "Environment": 1})
    server.set_profile("ada", {"Sports": 50, "Science": 10, "Environment": 20, "Arts": 20})
    server.write("/v1/readers/ada/mutes", {"kind": "category", "name": "Science"})
    server.place("outdoors", filters={"category": ["sports", "Science", "Environment", "Arts"]})
    server.rule("block", "Sports", kind="category", placement="outdoors")
    (own := tmp_path / "own.toml").write_text(
        '[Games]\ndescription = "Football matches and other sport"\nformerly = ["sports"]\n'
        '[Weather]\ndescription = "Rain, wind and sun"\nformerly = ["Science", "Environment"]\n'
    )

    said = server.cli("categories", "load", own).stdout
    assert "learned from 2 examples" in said
    assert "interest in Sports has moved to Games" in said
    assert "No category takes over from Politics, " in said
    assert list(classification(server, "replaced")["categories"]) == ["Games", "Weather"]
    assert classification(server, "put-right")["categories"] == {"Weather": 1}
    assert indexed_weight(server, "replaced", "Sports") == 0
    profile = server.read("/v1/readers/ada/profile")
    assert profile["categories"] == {"Games": 50, "Weather": 30, "Arts": 20}
    assert profile["mutes"] == [{"kind": "category", "name": "Science"}]
    assert server.read("/v1/placements/outdoors")["filters"]["category"] == ["Games", "Science", "Environment", "Arts"]
    assert [rule["target"] for rule in server.read("/v1/rules")["items"]] == ["Games"]
    assert "replaced" not in server.listed(placement="outdoors")
    assert server.cli("categories", "classify", "Storms are forecast").stdout.startswith("Weather")
    assert parse_taxonomy(server.cli("categories", "export").stdout) == parse_taxonomy(own.read_text())

    reset = server.write("/v1/categories", method="DELETE")
    assert (reset["moved"], reset["dropped"]) == ({"Games": "Sports"}, ["Weather"])
    assert server.read("/v1/readers/ada/profile")["typed"] == {"Sports": 50, "Weather": 30, "Arts": 20}
    assert next(iter(classification(server, "replaced")["categories"])) == "Sports"


def test_a_merge_neither_widens_nor_lifts_what_named_the_former_category(start_server, tmp_path):
    server = start_server()
    server.add_articles(
        article("theft", categories={"Crime": 1}),
        article("trial", categories=None, title="Murder suspect arrested by police after armed robbery"),
        article("summit", categories={"World": 1}),
    )
    assert next(iter(classification(server, "trial")["categories"])) == "Crime"
    server.place("courts", filters={"category": ["Crime"]})
    server.place("calm")
    rule = server.rule("block", "Crime", kind="category", placement="calm")
    server.write("/v1/readers/ada/mutes", {"kind": "category", "name": "Crime"})
    (merged := tmp_path / "merged.toml").write_text('[World]\nformerly = ["Crime"]\n[Sports]')

    said = server.cli("categories", "load", merged).stdout
    assert f"Review the rule {rule['id']}, to block Crime" in said
    assert "Review the placement courts, which filters on Crime" in said
    server.add_articles(
        article("fraud", categories=None, section="Crime"),
        article("trial", categories=None, title="Murder suspect charged"),
        article("treaty", categories={"World": 1}),
    )
    assert classification(server, "theft")["categories"] == {"World": 1}
    assert sorted(server.listed(placement="calm")) == sorted(server.listed(reader="ada")) == ["summit", "treaty"]
    assert sorted(server.listed(placement="courts")) == ["fraud", "theft", "trial"]
    server.stop()
    server.start()
    eventually(lambda: len(server.listed(placement="courts")) == 3)
    assert server.place("courts", title="Courts", filters={"category": ["Crime"]})["title"] == "Courts"
    cookie = {"Cookie": f"broadsheet_session_{server.port}={session_for(server, 'ed', 'editor')['token']}"}
    for page in ("/desk/rules", "/desk/placements", "/desk/placements/courts"):
        assert "Crime is no longer a category" in server.get(page, headers=cookie).text


def test_withdrawing_an_article_erases_the_text_of_its_correction(server):
    server.add_articles({"id": "libel", "title": "Mayor took bribes"})
    correct(server, "libel", {"Crime": 1})
    server.write("/v1/articles/libel", method="DELETE")
    titles = {each["article"]: each["title"] for each in server.read("/v1/categories/corrections")["items"]}
    assert titles["libel"] == ""
