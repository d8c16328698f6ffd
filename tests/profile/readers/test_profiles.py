from collections import Counter

import pytest

from services.cli.demo import dated
from services.profile.readers.category_names import with_known_names
from services.profile.tables import classifications
from tests.support.news import hours_ago
from tests.support.publisher import Publisher

ARTICLES = {each["id"]: each for each in dated("articles.jsonl", "published_at")}


@pytest.fixture(scope="module", autouse=True)
def news(server):
    server.add_articles(*(each | {"categories": {each["section"]: 1}} for each in ARTICLES.values()))


def questions(server, reader, **query):
    return server.read(f"/v1/readers/{reader}/questionnaire", **query)["items"]


def rate(server, reader, ratings):
    body = {"ratings": [{"article": article, "rating": rating} for article, rating in ratings.items()]}
    return server.post(f"/v1/readers/{reader}/ratings", json=body)


def test_typed_weights_become_shares_whatever_their_scale_and_spelling(server):
    server.set_profile("typist", {"lifestyle": 1, "SPORTS": 3, "Arts": 0})
    assert server.read("/v1/readers/typist/profile")["categories"] == {"Sports": 75, "Life Style": 25}


@pytest.mark.parametrize("spelling", ["lifestyle", "LIFE-STYLE"])
def test_a_category_is_known_by_any_spelling_everywhere(server, spelling):
    its = {name for name, each in ARTICLES.items() if each["section"] == "Life Style"}
    assert {hit["id"] for hit in server.read("/v1/search", category=spelling, limit=50)["items"]} == its
    assert set() < set(server.listed(category=spelling)) <= its
    subject = {"kind": "category", "name": spelling}
    server.write("/v1/readers/speller/follows", subject)
    assert server.read("/v1/readers/speller/profile")["follows"] == [subject | {"name": "Life Style"}]
    server.write("/v1/readers/speller/follows", method="DELETE", **subject)
    assert server.read("/v1/readers/speller/profile")["follows"] == []


def test_weights_are_taken_while_the_classifier_is_down(new_context):
    with Publisher() as classifier:
        classifier.serve("/v1/categories", status=503)
        context = new_context("profile", classifier_url=classifier.url)
        row = {
            "id": "a",
            "categories": {},
            "top_category": "Life Style",
            "labelled": True,
            "confidence": 1,
            "story": "",
        }
        with context.database.write() as connection:
            connection.execute(classifications.insert(), row)
        assert with_known_names({"lifestyle": 1, "Arts": 2}, context) == {"Life Style": 1, "Arts": 2}


def test_the_questionnaire_has_five_of_each_category_shuffled_and_unlabelled(server):
    items = questions(server, "one")
    sections = [ARTICLES[item["id"]]["section"] for item in items]
    assert list(Counter(sections).values()) == [5] * 15
    assert len(set(sections[:10])) > 3
    assert set(items[0]) == {"id", "title", "summary", "url", "rating"}
    assert items == questions(server, "one") != questions(server, "two")


def test_a_category_scores_its_share_of_the_ratings(server):
    liked_weights = {"Entertainment": 2, "Sports": 1}
    ratings = {item["id"]: liked_weights.get(ARTICLES[item["id"]]["section"], 0) for item in questions(server, "rater")}
    profile = rate(server, "rater", ratings).json()["categories"]
    assert profile == pytest.approx({"Entertainment": 10 * 100 / 15, "Sports": 5 * 100 / 15})


def test_rating_can_be_resumed_and_a_rating_changed(server):
    rate(server, "slow", {"demo/arts-01": 2, "demo/crime-01": 2})
    assert rate(server, "slow", {"demo/crime-01": 1, "demo/money-01": 1}).json()["categories"] == pytest.approx(
        {"Arts": 50, "Crime": 25, "Money": 25}
    )
    rated = {item["id"]: item["rating"] for item in questions(server, "slow") if item["rating"] is not None}
    assert rated == {"demo/arts-01": 2, "demo/crime-01": 1, "demo/money-01": 1}


def parts(server, reader):
    profile = server.read(f"/v1/readers/{reader}/profile")
    return {name: pytest.approx(profile[name], abs=0.01) for name in ("typed", "rated", "behaviour")}


def test_ratings_outlast_typed_weights_and_count_again_with_the_next_rating(server):
    rate(server, "fickle", {"demo/arts-01": 1})
    assert server.set_profile("fickle", {"Sports": 1})["categories"] == {"Sports": 100}
    profile = rate(server, "fickle", {"demo/money-01": 1}).json()["categories"]
    assert profile == {"Sports": 50, "Arts": 25, "Money": 25}


@pytest.mark.parametrize(
    ("part", "left"),
    [
        ("typed", {"Arts": 95.24, "Crime": 4.76}),
        ("rated", {"Sports": 100}),
        ("behaviour", {"Sports": 100}),
    ],
)
def test_each_part_of_a_profile_is_forgotten_by_itself(server, part, left):
    reader = f"forgets-{part}"
    rate(server, reader, {"demo/arts-01": 2})
    server.add_reads(reader, "demo/crime-01")
    server.set_profile(reader, {"Sports": 1})
    whole = {"typed": {"Sports": 100}, "rated": {"Arts": 100}, "behaviour": {"Crime": 1}}
    assert parts(server, reader) == whole
    server.write(f"/v1/readers/{reader}/profile", method="DELETE", part=part)
    assert parts(server, reader) == whole | {part: {}}
    export = server.read(f"/v1/readers/{reader}/data")["records"]
    answers = [each for each in export["events"] if each["type"] == "answer"]
    assert len(export["ratings"]) == len(answers) == (part != "rated")
    server.write("/v1/events", {"events": [{"id": "v", "reader": reader, "article": "demo/arts-01", "type": "shown"}]})
    for records in (export, server.read(f"/v1/readers/{reader}/data")["records"]):
        assert sum(each["rated"] for each in records["traces"]) == 2 * (part != "rated")
    assert server.read(f"/v1/readers/{reader}/profile")["categories"] == pytest.approx(left, abs=0.01)
    server.write(f"/v1/readers/{reader}/profile", method="DELETE")
    assert parts(server, reader) == {name: {} for name in whole}


def test_a_profile_of_too_many_categories_is_refused_before_they_are_checked(server):
    reply = server.put("/v1/readers/greedy/profile", json={"categories": {f"{n:x}": -1 for n in range(85_000)}})
    assert (reply.status_code, reply.json()["detail"]) == (422, "categories: give 1,000 categories at most")


def test_a_rating_that_is_sent_again_is_one_event(server):
    for _ in range(2):
        server.write("/v1/readers/insistent/ratings", {"ratings": [{"article": "demo/arts-01", "rating": 2}] * 500})
    assert len(server.read("/v1/readers/insistent/data")["records"]["events"]) == 1


def test_all_zero_ratings_are_refused_and_change_nothing(server):
    server.set_profile("bored", {"Arts": 1})
    reply = rate(server, "bored", {"demo/arts-01": 0, "demo/crime-01": 0})
    assert reply.status_code == 422
    assert reply.json()["detail"] == "ratings: every rating is 0, which gives no profile; rate at least one 1 or 2"
    assert server.read("/v1/readers/bored/profile")["categories"] == {"Arts": 100}


def test_an_event_that_is_sent_again_counts_once(server):
    assert server.add_reads("retrier", "demo/arts-01") == {"accepted": 1, "duplicates": 0}
    assert server.add_reads("retrier", "demo/arts-01", "demo/arts-02") == {"accepted": 1, "duplicates": 1}


def test_typed_weights_lead_the_next_list_of_a_heavy_reader_who_loses_nothing(server):
    def leading(**query):
        return [next(iter(item["categories"])) for item in server.recommend(reader="fan", **query)[:5]]

    rate(server, "fan", {item["id"]: 1 + ("sports" in item["id"]) for item in questions(server, "fan")})
    sports = [each for each in ARTICLES.values() if each["section"] == "Sports"][:4]
    read = [
        {"id": f"match-{n}", "title": f"{sports[n % 4]['title']} ({n})", "categories": {"Sports": 1}}
        | {"published_at": hours_ago(24 * 20)}
        for n in range(300)
    ]
    server.add_articles(*read)
    server.add_reads("fan", *(each["id"] for each in read))
    before, chart = parts(server, "fan"), server.read("/v1/readers/fan/profile")["categories"]
    assert leading().count("Sports") >= 4

    assert server.set_profile("fan", chart)["categories"] == pytest.approx(chart)
    assert leading().count("Sports") >= 4

    assert server.set_profile("fan", {"Arts": 100})["categories"] == {"Arts": 100}
    assert leading() == leading(strategy="personal") == ["Arts"] * 5
    after = server.read("/v1/readers/fan/profile")
    assert (after["rated"], after["behaviour"]) == (before["rated"], before["behaviour"])
    assert len(server.read("/v1/readers/fan/data")["records"]["ratings"]) == 75

    server.set_profile("fan", {"Arts": 80, "Sports": 20})
    assert leading().count("Arts") >= 4
    server.add_reads("fan", *(f"demo/crime-0{n}" for n in range(1, 6)))
    taught = server.read("/v1/readers/fan/profile")["categories"]
    assert taught == pytest.approx({"Arts": 64, "Crime": 20, "Sports": 16}, abs=0.01)


@pytest.mark.parametrize("strategy", ["learned", "tree"])
@pytest.mark.parametrize(("reads", "keep_behaviour"), [(0, True), (3, True), (2, False)])
def test_chosen_subjects_lead_the_next_list_of_a_reader_who_rated_others(server, strategy, reads, keep_behaviour):
    reader, liked = f"chooser-{strategy}-{reads}", ("demo/sports", "demo/politics", "demo/crime")
    rate(server, reader, {item["id"]: 2 * item["id"].startswith(liked) for item in questions(server, reader)})
    for number in range(1, reads + 1):
        server.add_reads(reader, f"demo/sports-0{number}")
    for chosen in {"Health"}, {"Health", "Money", "Science"}:
        weights = {"categories": dict.fromkeys(chosen, 1), "keep_behaviour": keep_behaviour}
        server.write(f"/v1/readers/{reader}/profile", weights, method="PUT")
        items = server.recommend(reader=reader, strategy=strategy, limit=5)
        assert sum(next(iter(item["categories"])) in chosen for item in items) == 5
