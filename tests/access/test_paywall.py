"""A restricted body, and an article under embargo, as each kind of caller sees them."""

import pytest

from services.common import clock
from tests.access.routes import ROUTES, THE_READER
from tests.support.callers import BEHIND_A_PROXY, refusal, server_key, session_for, token_for
from tests.support.news import from_now
from tests.support.server import eventually

SETTINGS = BEHIND_A_PROXY
BODY = "Zanzibar holds the quokka ledger. The harbour merger was agreed at dawn by the port's owners."
UNPUBLISHED = "Harbour merger collapses over xylophone dispute"


@pytest.fixture(scope="module", autouse=True)
def articles(server):
    server.add_articles(
        {"id": "paid", "title": "Inside the harbour merger", "summary": "How the deal was struck", "body": BODY}
        | {"restricted": True},
        {"id": "bare", "title": "Who owns the harbour", "body": f"<p>{BODY}</p>", "restricted": True},
        {"id": "free", "title": "Harbour merger collapses, say dockers", "body": "The ferry ledger is open to all."},
        {"id": "soon", "title": UNPUBLISHED, "body": "Xylophone.", "embargo_until": clock.iso(clock.now() + 3600)},
        *({"id": f"other {n}", "title": f"Harbour merger dispute, day {n} for ship {n * 37}"} for n in range(8)),
    )
    server.add_posts(*(f"Look at this https://news.example/{each}" for each in ("paid", "bare", "soon")))


@pytest.fixture(scope="module")
def credentials(server, publishable):
    return {
        "publishable key": publishable,
        "reader token": token_for(server, "ada"),
        "read scope": server_key(server, "read", "readers"),
        "editor session": session_for(server, "ed", "editor")["token"],
        "admin session": session_for(server, "root", "admin")["token"],
    }


def everything_read_by(server, visitor, routes):
    """The replies of all the routes that read, asked about each article and in each way of ranking."""
    questions = [{"article": article, "q": "harbour ledger"} for article in ("paid", "bare", "free", "soon")]
    questions += [{"strategy": name, "q": "harbour", "limit": 20} for name in ("learned", "tree", "popular", "latest")]
    paths = server.read("/openapi.json")["paths"]
    for template in (template for method, template in map(str.split, routes) if method == "GET"):
        parameters = paths.get(template, {"get": {}})["get"].get("parameters", ())
        known = {each["name"] for each in parameters if each["in"] == "query"}
        for question in questions:
            path = template.replace("{reader}", "ada").replace("{article}", question.get("article", "free"))
            # A route refuses any parameter that it does not know, and would then show nothing.
            reply = visitor.get(path, params={name: value for name, value in question.items() if name in known})
            yield path, reply.text.lower()


@pytest.mark.parametrize("caller", ["publishable key", "reader token", "read scope", "editor session", "admin session"])
def test_no_route_gives_away_a_restricted_body(server, visitor, credentials, caller):
    server.add_reads("ada", "bare")
    replies = list(everything_read_by(server, visitor.using(credentials[caller]), ROUTES))
    assert sum("inside the harbour merger" in text for _, text in replies) > 8
    assert [path for path, text in replies if "zanzibar" in text or "quokka" in text] == []
    assert visitor.read("/v1/articles/free")["body"] == "The ferry ledger is open to all."


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("2999-01-01", "2999-01-01T00:00:00Z"),
        (32472144000, "2999-01-01T00:00:00Z"),
        (32472144000000, "2999-01-01T00:00:00Z"),
        ("9999-12-31", "9999-12-31T00:00:00Z"),
        ("9999-12-31T23:59:59.999999-05:00", "9999-12-31T23:59:59Z"),
    ],
)
def test_a_time_in_the_far_future_is_kept(server, visitor, publishable, given, shown):
    server.add_articles(
        {"id": "held", "title": "Zeppelin held", "embargo_until": given},
        {"id": "lasting", "title": "Zeppelin lasts", "expires_at": given},
    )
    assert server.read("/v1/articles/held")["embargo_until"] == shown
    assert visitor.using(publishable).get("/v1/articles/held").status_code == 404
    assert visitor.read("/v1/articles/lasting")["expires_at"] == shown
    assert [hit["id"] for hit in visitor.read("/v1/search", q="zeppelin", until=given)["items"]] == ["lasting"]
    assert {"held", "lasting"} & set(server.listed(limit=100, until=given)) == {"lasting"}
    rule = server.rule("block", "lasting", expires_at=given)
    assert [each["expires_at"] for each in server.read("/v1/rules")["items"]] == [shown]
    assert "lasting" not in server.listed(limit=100)
    server.write(f"/v1/rules/{rule['id']}", method="DELETE")


def test_the_cms_reads_and_searches_what_it_posted(server, visitor):
    visitor.using(server_key(server, "articles"))
    assert visitor.read("/v1/articles/paid")["body"] == BODY
    assert {hit["id"] for hit in visitor.read("/v1/search", q='"quokka ledger"')["items"]} == {"paid", "bare"}


def test_search_answers_no_question_about_a_restricted_body(visitor, publishable):
    def found(words):
        reply = visitor.using(publishable).read("/v1/search", q=words, restricted=True)
        return {hit["id"] for hit in reply["items"]}, reply["total"]

    assert found("quokka") == found('"quokka ledger"') == found("inside zanzibar") == (set(), 0)
    assert found("") == found("harbour") == found("harbour -quokka") == found("-quokka") == ({"paid", "bare"}, 2)
    assert found("struck inside") == found("harbour -owns") == ({"paid"}, 1)
    (hit,) = visitor.read("/v1/search", q="ledger")["items"]
    assert hit["highlights"]["text"] == "The ferry <mark>ledger</mark> is open to all."


def test_claiming_to_have_read_an_embargoed_article_shows_nothing_of_it(server, visitor, credentials):
    visitor.using(credentials["reader token"]).report("like", "soon")
    visitor.report("read", "soon")
    visitor.report("bookmark", "soon")
    routes = [route for route, callers in ROUTES.items() if callers >= THE_READER]
    replies = everything_read_by(server, visitor, routes)
    assert [path for path, text in replies if "xylophone" in text] == []
    assert refusal(visitor.get("/v1/articles/soon")) == (404, 'There is no article "soon".')
    assert refusal(visitor.get("/v1/related?article=soon")) == (404, 'There is no article "soon".')
    assert visitor.using(credentials["editor session"]).read("/v1/articles/soon")["title"] == UNPUBLISHED


def test_an_embargoed_id_gets_the_same_answers_as_an_unknown_one(server, visitor, publishable):
    report = {"title": "Lighthouse keepers vote to strike over pay", "categories": {"Crime": 1}}
    server.add_articles(report | {"id": "rival", "url": "https://rival.example/strike"})
    server.add_articles(report | {"id": "scoop", "embargo_until": from_now(3600)})

    def answers(article):
        guest = visitor.become_guest(publishable)["reader"]
        for kind in ("read", "like", "bookmark"):
            visitor.report(kind, article)
        replies = [
            visitor.post("/v1/readers/me/ratings", json={"ratings": [{"article": article, "rating": 2}]}),
            visitor.post("/v1/readers/me/marks", json={"articles": [article]}),
            visitor.get("/v1/related", params={"article": article}),
            visitor.get("/v1/related", params={"url": f"https://news.example/{article}"}),
            *(visitor.get(f"/v1/readers/me/{path}") for path in ("history", "history?kind=saved")),
            visitor.get("/v1/interests"),
        ]
        profile, export = (visitor.read(f"/v1/readers/me/{path}") for path in ("profile", "data"))
        return {
            "replies": [(each.status_code, each.text.replace(article, "ID").replace(guest, "")) for each in replies],
            "profile": [profile["categories"], profile["behaviour"]],
            "influences": [(each["title"], each["categories"]) for each in profile["influences"]],
            "export": [export["articles"], [each["categories"] for each in export["records"]["traces"]]],
            "list": visitor.listed(article=article, strategy="latest", limit=50),
        }

    assert answers("scoop") == answers("no-such")


def test_a_read_under_embargo_counts_once_the_embargo_lifts(server):
    server.add_reads("early", "dawn")
    article = {"id": "dawn", "title": "Comet seen at dawn", "categories": {"Science": 1}}
    server.add_articles(article | {"embargo_until": from_now(3600)})
    assert server.read("/v1/readers/early/profile")["categories"] == {}
    server.add_articles(article | {"embargo_until": from_now(3)})
    assert eventually(lambda: server.read("/v1/readers/early/profile")["categories"]) == {"Science": 100}
