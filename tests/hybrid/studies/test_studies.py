import csv
import io
import random
from statistics import fmean

import pytest
from scipy import stats

from tests.support.callers import refusal, token_for
from tests.support.news import article, hours_ago
from tests.support.server import Api

SETTINGS = {"matching": "plain"}
ALPHAS = [step / 10 for step in range(11)]
PROFILES = {"ann": {"Sports": 70, "Arts": 30}, "bob": {"Arts": 100}, "=cy()": {"Science": 50, "Sports": 50}}


@pytest.fixture(scope="module")
def articles(server):
    dice = random.Random(3)
    made = [
        article(
            f"a{n}", 1 + n, categories={name: dice.random() for name in dice.sample(["Sports", "Arts", "Science"], 2)}
        )
        for n in range(40)
    ]
    made[0] |= {"title": '=HYPERLINK("https://news.example") kestrel', "categories": {"Sports": 1, "Arts": 1}}
    server.add_articles(*made)
    server.add_posts(*(each["title"] for n, each in enumerate(made[:25]) for _ in range(1 + n % 7)))
    for reader, profile in PROFILES.items():
        server.set_profile(reader, profile)
    return {each["id"]: each for each in made}


def opinion(reader, article_id):
    return random.Random(reader + article_id).choice([0, 1, 2])


def awp_by_hand(ratings):
    return fmean(100 * sum(ratings[:rank]) / (2 * rank) for rank in range(1, len(ratings) + 1))


def lists_by_hand(articles, popularity, profile):
    personal = {
        name: sum(profile.get(category, 0) * weight for category, weight in each["categories"].items())
        for name, each in articles.items()
    }

    def score(name, alpha):
        popular = popularity.get(name, 0) / max(popularity.values())
        return alpha * popular + (1 - alpha) * personal[name] / max(personal.values())

    return {alpha: sorted(articles, key=lambda name: -score(name, alpha))[:10] for alpha in ALPHAS}


def rate(api, study, ratings, **query):
    body = {"ratings": [{"article": name, "rating": rating} for name, rating in ratings.items()]}
    return api.write(f"/v1/studies/{study}/ratings", body, **query)


def test_a_whole_study(server, articles):
    popularity = {each["id"]: each["score"] for each in server.read("/v1/popularity", limit=100)["items"]}
    lists = {reader: lists_by_hand(articles, popularity, profile) for reader, profile in PROFILES.items()}
    study = server.write("/v1/studies", {"name": "Spring", "id": "spring"})
    assert (study["articles"], study["popular_articles"]) == (40, len(popularity))
    # None of this may reach the study.
    server.add_articles(article("late", 0, categories={"Arts": 1}))
    server.add_posts(*[articles["a39"]["title"]] * 30)
    server.add_reads("bob", lists["bob"][0][0])
    server.write("/v1/readers/bob/profile", {"categories": PROFILES["bob"], "keep_behaviour": False}, method="PUT")
    assert server.write("/v1/studies", {"name": "Spring", "id": "spring"}) == study

    server.write("/v1/studies/spring/participants", {"readers": ["ann", "slow", "absent"]})
    server.set_profile("slow", {"Arts": 1})
    rate(server, "spring", {server.write("/v1/studies/spring/pool", reader="slow")["items"][0]["id"]: 2}, reader="slow")
    for reader in PROFILES:
        with Api(server.url, token_for(server, reader)) as own:
            own.write("/v1/studies/spring/join", {"invitation": study["invitation"]})
            pool = [item["id"] for item in own.write("/v1/studies/spring/pool")["items"]]
            in_order = list(dict.fromkeys(name for each in lists[reader].values() for name in each))
            assert sorted(pool) == sorted(in_order)
            assert pool != in_order
            assert rate(own, "spring", dict.fromkeys(pool[:3], 2))["status"] == "rating"
            server.set_profile(reader, {"World": 1})
            resumed = own.write("/v1/studies/spring/pool")["items"]
            assert [(item["id"], item["rating"]) for item in resumed[2:4]] == [(pool[2], 2), (pool[3], None)]
            rate(own, "spring", {name: opinion(reader, name) for name in pool})
            assert [each["status"] for each in own.read("/v1/participations")["items"]] == ["finished"]

    def awps(alpha, depth=10):
        return [awp_by_hand([opinion(reader, name) for name in lists[reader][alpha][:depth]]) for reader in PROFILES]

    report = server.read("/v1/studies/spring/report")
    assert (report["participants"], report["finished"]) == (5, 3)
    mawp = {alpha: fmean(awps(alpha)) for alpha in ALPHAS}
    assert {each["alpha"]: each["mawp"] for each in report["by_alpha"]} == pytest.approx(mawp)
    assert report["best_alpha"] == max(mawp, key=mawp.get)
    systems = {"popularity": 1, "profile": 0, "blend": max(ALPHAS[1:-1], key=mawp.get)}
    assert {each["system"]: each["alpha"] for each in report["by_rank"]} == systems
    for each in report["by_rank"]:
        assert each["mawp"] == pytest.approx([fmean(awps(each["alpha"], depth)) for depth in range(1, 11)])
    assert len(report["tests"]) == 3
    for each in report["tests"]:
        expected = stats.ttest_rel(awps(systems[each["first"]]), awps(systems[each["second"]]))
        assert (each["t"], each["p"]) == pytest.approx((expected.statistic, expected.pvalue))

    rows = list(csv.DictReader(io.StringIO(server.get("/v1/studies/spring/rows.csv").text)))
    assert len(rows) == 4 * 11 * 10
    assert [
        (row["article"], int(row["rating"])) for row in rows if (row["reader"], row["alpha"]) == ("ann", "0.3")
    ] == [(name, opinion("ann", name)) for name in lists["ann"][0.3]]
    assert "'=cy()" in {row["reader"] for row in rows}
    assert {row["title"] for row in rows if row["article"] == "a0"} == {"'" + articles["a0"]["title"]}

    stale = {"If-Match": server.place("front")["version"]}
    server.place("front", title="Front", strategy="latest", limit=3)
    assert server.post("/v1/studies/spring/apply", json={"placement": "front"}, headers=stale).status_code == 412
    placed = server.write("/v1/studies/spring/apply", {"placement": "front"})
    assert (placed["strategy"], placed["alpha"], placed["limit"]) == ("hybrid", report["best_alpha"], 3)

    server.write("/v1/readers/ann/data", method="DELETE")
    assert server.read("/v1/studies/spring/report")["finished"] == 2
    assert '"ann"' not in server.get("/v1/studies/spring/rows.csv").text
    server.write("/v1/studies/spring", method="DELETE")
    assert server.read("/v1/participations", reader="bob")["items"] == []


def test_the_papers_example_through_the_api(server, articles):
    five = ["a1", "a2", "a3", "a4", "a5"]
    server.write("/v1/studies", {"name": "Five", "id": "five", "articles": five, "depth": 5})
    server.write("/v1/studies/five/participants", {"readers": ["bob"]})
    server.write("/v1/studies/five/pool", reader="bob")
    by_popularity = [name for name in server.listed(strategy="popular", limit=100) if name in five]
    rate(server, "five", dict(zip(by_popularity, [0, 2, 1, 2, 0], strict=True)), reader="bob")
    report = server.read("/v1/studies/five/report")
    assert report["by_alpha"][-1]["mawp"] == pytest.approx(42.5)
    assert {each["p"] for each in report["tests"]} == {None}


def test_each_refusal_says_what_to_do(server, articles):
    def refused(path, body=None, reader="new"):
        whose = {"reader": reader} if path.endswith(("pool", "join", "ratings")) else {}
        return refusal(server.post(f"/v1/studies{path}", json=body, params=whose))

    assert refused("", {"name": "x", "articles": ["a1"]}) == (
        422,
        "articles: a study needs at least 10, and there are 1",
    )
    assert refused("", {"name": "x", "articles": ["no"]})[1].endswith(
        "is not a recent, published and classified article"
    )
    code = server.write("/v1/studies", {"name": "Strict", "id": "strict"})["invitation"]
    assert server.read("/v1/studies/strict/report")["best_alpha"] is None
    assert refused("/strict/apply", {"placement": "for-you"})[0] == 409
    assert refused("/strict/pool")[0] == 403
    assert refused("/strict/join", {"invitation": "guess é"}) == (403, "That is not this study's invitation code.")
    server.write("/v1/studies/strict/join", {"invitation": code}, reader="new")
    assert refused("/strict/pool")[1].startswith("This reader has no profile yet")
    server.set_profile("new", {"Arts": 1})
    pooled = server.write("/v1/studies/strict/pool", reader="new")["items"][0]["id"]
    ratings = [{"article": pooled, "rating": 1}, {"article": "other", "rating": 1}]
    assert refused("/strict/ratings", {"ratings": ratings}) == (
        422,
        "ratings[1].article: is not in this participant's pool",
    )
    server.write("/v1/studies/strict", {"open": False}, method="PATCH")
    assert refused("/strict/ratings", {"ratings": ratings[:1]}) == (409, 'The study "Strict" has closed.')
    assert refused("/strict/join", {"invitation": code}, "later")[0] == 409


def test_a_withdrawn_article_leaves_the_study_and_only_its_ratings_stay(server, articles):
    names = [f"brief-{n}" for n in range(5)]
    server.add_articles(*(article(name, 1 + n, categories={"Crime": 1 - n / 10}) for n, name in enumerate(names)))
    server.write("/v1/studies", {"name": "Brief", "id": "brief", "articles": names, "depth": 3})
    server.write("/v1/studies/brief/participants", {"readers": ["early", "late"]})

    def pool(reader):
        return {item["id"]: item["rating"] for item in server.write("/v1/studies/brief/pool", reader=reader)["items"]}

    server.set_profile("early", {"Crime": 1})
    assert pool("early").keys() == set(names[:3])
    rate(server, "brief", {"brief-0": 2, "brief-2": 1}, reader="early")
    for name in names[:2]:
        server.write(f"/v1/articles/{name}", method="DELETE")
    assert pool("early") == {"brief-2": 1, "brief-3": None}
    assert rate(server, "brief", {"brief-3": 0}, reader="early")["status"] == "finished"
    assert server.read("/v1/studies/brief/report")["by_alpha"][0]["mawp"] == pytest.approx(awp_by_hand([2, 1, 0]))
    first = next(csv.DictReader(io.StringIO(server.get("/v1/studies/brief/rows.csv").text)))
    assert (first["article"], first["title"], first["rating"]) == ("brief-0", "", "2")

    server.set_profile("late", {"Crime": 1})
    assert pool("late").keys() == set(names[2:])
    server.add_articles(article("brief-4", expires_at=hours_ago(0.5)))
    assert refusal(server.post("/v1/studies/brief/pool", params={"reader": "late"})) == (
        409,
        "Fewer than 3 of this study's articles are still published; make a new study.",
    )
