"""The default way of matching, through the API and Solr."""

import gzip
import json

import pytest

from services.common import clock
from services.common.text.urls import path_segment
from tests.popularity.platforms import reply, status
from tests.popularity.samples import ABOUT, ARTICLES, EVERYDAY_POSTS, url_of
from tests.support.server import eventually


@pytest.fixture(scope="module")
def site(server):
    server.add_articles(*ARTICLES)
    return server


@pytest.fixture
def post(site, request):
    """Sends posts, returns what each counts for, and deletes them after the test."""
    sent = []

    def post(*posts):
        whole = [{"text": each} if isinstance(each, str) else each for each in posts]
        whole = [{"id": f"{request.node.name[-60:]!a}/{len(sent) + n}"} | each for n, each in enumerate(whole)]
        sent.extend(each["id"] for each in whole)
        site.add_posts(*whole)
        return [counts_for(site, each["id"]) for each in whole]

    yield post
    if sent:
        site.write("/v1/posts", {"deleted": sent})


def counts_for(site, name):
    return site.read(f"/v1/posts/{path_segment(name)}")["counts_for"]


def chart(site):
    return {item["id"]: item["score"] for item in site.read("/v1/popularity")["items"]}


@pytest.mark.parametrize("article", ABOUT)
def test_the_first_post_counts_for_its_article_alone(site, post, article):
    [counted] = post(ABOUT[article])
    assert list(counted) == [article]
    assert chart(site) == pytest.approx(counted)


def test_everyday_posts_that_share_words_with_the_news_count_for_nothing(site, post):
    assert post(*EVERYDAY_POSTS) == [{}] * len(EVERYDAY_POSTS)


def test_where_a_post_was_written_is_not_what_it_is_about(post):
    check_in, report = post(
        "Lunch with this guy @ Skerrow Ferry and Harbour Lifeboats, Sandbank",
        "Storm @ Skerrow Harbour has driven the ferry aground on a sandbank, lifeboats launched",
    )
    assert (list(check_in), list(report)) == ([], ["ferry"])


def test_a_link_counts_in_any_spelling_and_no_text_counts_for_more(post):
    recital = f"{ARTICLES[0]['title']} {ARTICLES[0]['body']}"
    by_text, given, in_text = post(
        recital,
        {"text": "Goodness", "links": ["http://www.news.example/ferry/?utm_source=social#top"]},
        f"Look ({url_of('comet')}).",
    )
    assert given["ferry"] == in_text["comet"] >= by_text["ferry"] > 0


def test_solr_syntax_is_only_text(post):
    tricks = ["${x} {!lucene}*:*", 'ferry^1000 AND (comet OR "', "-- \\ [a TO", "", "\x00", "ferry storm " * 2500]
    plain, boosted, *_ = post(ABOUT["comet"], f"{ABOUT['comet']}^1000 ${{x}}", *tricks)
    # The second is a copy of the first, and so worth half of it.
    assert boosted["comet"] == pytest.approx(plain["comet"] / 2)


def test_a_post_that_comes_before_its_article_counts_when_the_article_arrives(site, post):
    earlier = clock.iso(clock.now() - 55 * clock.MINUTE)
    assert post(
        {
            "id": "early",
            "text": "Volcano erupts on Tessel island, ash cloud grounds all flights",
            "created_at": earlier,
        },
        {"id": "early link", "text": "", "links": [url_of("volcano")]},
        {"id": "early like", "kind": "like", "original": "early"},
    ) == [{}, {}, {}]
    site.add_articles({"id": "volcano", "title": "Flights grounded as Tessel island volcano erupts in a cloud of ash"})
    assert [list(counts_for(site, name)) for name in ("early", "early link", "early like")] == [["volcano"]] * 3
    site.write("/v1/articles/volcano", method="DELETE")
    assert chart(site) == {}


def test_a_deleted_post_leaves_the_chart_and_the_lists(site, post):
    post({"id": "world/1", "text": ABOUT["cup"]})
    assert site.recommend(strategy="popular")[0]["id"] == "cup"
    site.write("/v1/posts/world/1", method="DELETE")
    assert chart(site) == {}
    assert site.read("/v1/posts/world/1")["text"] is None
    assert site.recommend(strategy="popular")[0]["popularity"] == 0


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"posts": []}, "posts: should hold at least one post"),
        ({"posts": [{"id": "1"}]}, "posts[0]: a post needs `text`"),
        ({"posts": [{"id": "1", "kind": "like"}]}, "posts[0]: a like needs `original`"),
        ({"posts": [{"id": "1", "text": "", "created_at": "noon"}]}, "posts[0].created_at: should be an ISO 8601"),
        ({"posts": [{"id": "1", "text": ""}] * 10_001}, "posts: List should have at most 10000 items"),
    ],
)
def test_bad_posts_are_refused_with_the_cause(site, body, detail):
    refused = site.post("/v1/posts", json=body)
    assert (refused.status_code, refused.json()["detail"][: len(detail)]) == (422, detail)


def test_trending_counts_mentions_and_accounts_by_source_and_hour(site, post):
    hour = clock.now() // clock.HOUR * clock.HOUR - clock.HOUR

    def link(article, author, source, hours_ago=0):
        at = clock.iso(hour - hours_ago * clock.HOUR)
        return {"links": [url_of(article)], "author": author, "source": source, "created_at": at}

    post(link("cup", "kim", "x"), link("cup", "kim", "x"), link("cup", "lee", "bluesky", 2), link("ferry", "max", "x"))
    post(*(link("comet", f"last week {n}", "x", 100) for n in range(3)))

    answer = site.get("/v1/trending?window=3h")
    assert answer.headers["cache-control"] == "public, max-age=30"
    assert "Authorization" in answer.headers["vary"]
    cup, ferry = answer.json()["items"]
    assert (cup["id"], cup["mentions"], cup["accounts"], ferry["id"]) == ("cup", 3, 2, "ferry")
    assert cup["sources"] == {"x": {"mentions": 2, "accounts": 1}, "bluesky": {"mentions": 1, "accounts": 1}}
    assert [each["mentions"] for each in cup["series"]] == [0, 1, 0, 2]
    assert cup["series"][-1]["hour"] == clock.iso(hour)

    def trending(**query):
        return [item["id"] for item in site.read("/v1/trending", **query)["items"]]

    assert trending(window="7d") == ["comet", "cup", "ferry"]
    assert trending(window="7d", category="sports") == ["cup"]
    assert trending(category="Crime") == []
    assert site.get("/v1/trending?category=Gossip").json()["errors"][0]["field"] == "category"
    assert site.get("/v1/trending?window=8d").json()["detail"] == "window: should be from 1h to 7d"

    # It is capped, and so changes no score.
    post(link("cup", "kim", "x"))
    assert site.read("/v1/trending", window="3h")["items"][0]["mentions"] == 4


def test_importing_loads_the_good_lines_names_the_bad_and_adds_nothing_twice(site, tmp_path):
    lines = [json.dumps({"id": "imported", "text": ABOUT["ferry"]}), "{broken", json.dumps({"id": "no text"})]
    path = tmp_path / "posts.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    first = site.cli("import", "posts", path)
    assert first.stdout == "Imported 1 post, 2 unreadable.\n"
    assert f"{path}, line 2: it is not valid JSON" in first.stderr
    assert f"{path}, line 3: a post needs `text`" in first.stderr
    assert list(chart(site)) == ["ferry"]
    assert site.cli("import", "posts", path).stdout == "Imported 0 posts, 1 already there, 2 unreadable.\n"
    site.write("/v1/posts/imported", method="DELETE")


def test_sources_are_managed_from_the_command_line_and_never_show_a_token(site, platform):
    secret = "a-very-secret-token"
    platform.answer("/api/v1/timelines/public", reply({"error": f"The token {secret} is invalid"}, status=401))
    added = site.cli("sources", "add", "mastodon", "--url", platform.url, "--token", secret, "--interval", "0.1")
    assert added.stdout.startswith("Added mastodon"), added.stderr
    eventually(lambda: site.read("/v1/sources/mastodon")["status"] == "unauthorized")
    listed = site.cli("sources", "list").stdout
    assert f"mastodon (mastodon, {platform.url}): unauthorized, 0 a minute" in listed

    platform.answer("/api/v1/timelines/public", reply([status(1, f"<p>{ABOUT['comet']}</p>")]), reply([]))
    site.patch("/v1/sources/mastodon", json={"paused": False})
    assert list(eventually(lambda: chart(site))) == ["comet"]
    moved = site.patch("/v1/sources/mastodon", json={"url": "http://127.0.0.1:1"})
    assert moved.json()["errors"][0]["field"] == "token"
    assert secret not in listed + site.get("/v1/sources").text + site.log.read_text()
    assert site.cli("sources", "remove", "mastodon").stdout == "Removed mastodon.\n"
    assert site.read("/v1/sources") == {"items": []}
    site.write("/v1/posts", {"deleted": [status(1)["uri"]]})


def test_reads_and_coverage_are_popularity_without_any_post(site):
    report = {
        "title": "Bridge over the river Tarn collapses in floods",
        "summary": "Floods swept the Tarn bridge away.",
    }
    site.add_articles(*({"id": f"bridge {n}", "url": f"https://paper{n}.example/bridge"} | report for n in range(3)))
    for reader in ("kim", "lee"):
        site.add_reads(reader, "rates")
    first, second = site.recommend(strategy="popular")[:2]
    assert first["id"].startswith("bridge")
    assert first["popularity_parts"] == pytest.approx({"posts": 0, "reads": 0, "coverage": 1})
    assert second["id"] == "rates"
    assert second["popularity_parts"] == {"posts": 0, "reads": pytest.approx(0.5, rel=0.01), "coverage": 0}
    story = site.read("/v1/trending")["items"][0]
    assert (story["publishers"], len(story["also"]), story["mentions"]) == (3, 2, 0)


def test_widely_reported_stories_do_not_crowd_the_most_talked_about_out_of_trending(site, post):
    topics = ["glacier", "orchestra", "vaccine", "bakery", "tunnel", "chess", "drought"]
    topics += ["satellite", "museum", "wolves", "pension", "marathon", "lighthouse"]
    site.add_articles(
        *(
            {"id": f"{topic} {n}", "title": f"{topic} " * 5, "url": f"https://paper{n}.example/{topic}"}
            for topic in topics
            for n in range(5)
        )
    )
    post({"links": [url_of("comet")]})
    assert [story["publishers"] for story in site.read("/v1/trending", limit=14)["items"]] == [1] + [5] * 13
    assert [story["id"] for story in site.read("/v1/trending", limit=1)["items"]] == ["comet"]
