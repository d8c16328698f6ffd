"""Other people's text stays text, and every page and form is guarded."""

import re

import pytest
from playwright.sync_api import expect

from services.web.app import DESK, PAGES
from tests.support.callers import session_for
from tests.support.publisher import Publisher, item, rss
from tests.web.browsing import follow, headlines, signed_in

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)<'
OPEN_TO_ALL = {"/atom", "/sign-in", "/join", "/sign-out", "/sample", "/theme"}


def routes(modules, method):
    paths = (route.path for module in modules for route in module.router.routes if method in route.methods)
    return [re.sub(r"{\w+}", "mutes", path) for path in paths]


def token_of(page):
    page.goto("/sign-in")
    return page.locator("meta[name=csrf]").get_attribute("content")


def test_markup_and_script_links_stay_text_even_without_the_policy(server, new_page):
    body = '<p>Hello <a href="javascript:alert(3)">there</a><script>alert(4)</script><b onclick="alert(5)">!</b></p>'
    texts = dict.fromkeys(("id", "title", "source", "section", "author"), MARKUP)
    server.add_articles(texts | {"url": "https://news.example/x", "tags": [MARKUP], "body": body})
    with Publisher() as site:
        feed = site.serve("/feed", rss(item("A link that runs", "javascript:alert(6)"), link="javascript:alert(7)"))
        feed = server.write("/v1/feeds", {"url": feed, "title": MARKUP, "folder": MARKUP})
    server.write(f"/v1/accounts/{MARKUP}", {"password": "long enough"}, method="PUT")
    server.write("/v1/keys", {"name": MARKUP, "kind": "publishable"})
    server.write("/v1/placements/box", {"title": MARKUP}, method="PUT")
    server.write("/v1/rules", {"action": "boost", "kind": "tag", "target": MARKUP, "note": MARKUP})
    study = server.write("/v1/studies", {"name": MARKUP, "depth": 1})
    page = signed_in(new_page, server, "admin", bypass_csp=True)
    server.write(f"/v1/readers/{page.reader}/follows", {"kind": "word", "name": MARKUP})

    def check():
        assert MARKUP in page.locator("main").text_content(), page.url
        assert page.locator("main script, img, [onerror], [onclick], [href^='javascript' i]").count() == 0, page.url

    listing = "/ /latest /blend /feeds /rate /interests /search?q=onerror /desk/feeds /desk/people /desk/keys"
    desk = "/desk/placements /desk/rules /desk/categories /desk/preview"
    for path in f"{listing} {desk} /desk/feeds/{feed['id']} /desk/studies/{study['id']} /latest".split():
        page.goto(path)
        check()
    for link in (MARKUP, "History"):
        follow(page.locator("header, .headline"), link)
        check()
    assert headlines(page) == [MARKUP]


def test_the_policy_stops_a_script_that_gets_into_a_page(server, new_page):
    page = signed_in(new_page, server)
    page.goto("/saved")
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None


def test_a_restricted_body_reaches_no_page_even_for_an_admin(server, new_page):
    secret = (
        "The vault combination is marmalade, and it is known to subscribers alone, who have paid for the privilege."
    )
    server.add_articles(
        {"id": "paid", "title": "Vault opened", "summary": "A teaser.", "body": secret, "restricted": True}
    )
    page = signed_in(new_page, server, "admin")
    for path in ("/", "/search?q=vault", "/article?id=paid"):
        page.goto(path)
        assert "Vault" in page.content()
        assert "marmalade" not in page.content()
    expect(page.get_by_text("The rest of this article is for subscribers.")).to_be_visible()


def test_every_form_needs_its_own_visitors_token(server, new_page):
    page = signed_in(new_page, server, "admin")
    another = token_of(signed_in(new_page, server))
    # Without the starter list, which a lapse here would send the server off to poll.
    paths = [path for path in routes(PAGES + DESK, "POST") if not path.endswith("/starter")]
    assert len(paths) > 40
    for path in paths:
        for fields in ({"x": "y"}, {"csrf": another}):
            reply = page.request.post(path, form=fields)
            assert (reply.status, "This form has expired" in reply.text()) == (403, True), path


def test_a_visitor_is_sent_to_sign_in_from_every_other_page(server, new_page):
    page = new_page(base_url=server.url)
    for path in set(routes(PAGES + DESK, "GET")) - OPEN_TO_ALL:
        assert page.request.get(path, max_redirects=0).headers["location"].startswith("/sign-in"), path


def test_the_desk_is_closed_to_readers(server, new_page):
    page = signed_in(new_page, server)
    form = {"csrf": token_of(page)}
    assert {page.request.get(path).status for path in routes(DESK, "GET")} == {403}
    posts = (path for path in routes(DESK, "POST") if not path.endswith("/starter"))
    assert {page.request.post(path, form=form).status for path in posts} == {403}


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/blend?alpha=nan", 422, "Alpha: "),
        ("/blend?alpha=2", 422, "less than or equal to 1"),
        ("/?cursor=nonsense", 422, "Cursor: "),
        ("/article?id=..", 404, "There is no article"),
        ("/article?id=%00", 422, "printable"),
        ("/article", 422, "Id: Field required"),
        ("/feeds?feed=nothing", 404, "There is no such feed"),
        ("/studies/nothing", 404, "You are not in this study"),
        ("/search?q=" + "a" * 201, 422, "at most 200 characters"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(server, editor_token, path, status, cause):
    reply = server.get(path, headers={"Cookie": f"broadsheet_session_{server.port}={editor_token}"})
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8")
    assert cause in reply.text


@pytest.fixture(scope="module")
def editor_token(server):
    return session_for(server, "edith", "editor")["token"]
