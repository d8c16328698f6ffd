"""The example newspaper, on an origin of its own, in Chromium."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path

import pytest
from playwright.sync_api import expect

from services.server.embedded_solr.process import free_port
from tests.support.callers import token_for
from tests.support.news import article
from tests.support.server import eventually

PAGE = Path(__file__).parents[3] / "examples/newspaper/index.html"
PORT = free_port()
ORIGIN = f"http://localhost:{PORT}"
SETTINGS = {"cors_origins": ORIGIN}
BOXES = ["related", "most-talked-about", "for-you"]
KEEP_LISTS = "lists = {}; addEventListener('broadsheet-load', ({detail}) => { lists[detail.placement] = detail })"


def sample(name):
    return [json.loads(line) for line in files("services.cli").joinpath("sample", name).read_text().splitlines()]


@pytest.fixture(scope="module")
def site(server, tmp_path_factory):
    """Serves the newspaper at ORIGIN, and gives the query for an article that has related ones."""
    articles = [
        {field: each[field] for field in ("id", "title", "summary", "body")} for each in sample("articles.jsonl")
    ]
    server.add_articles(*articles[:90])
    server.add_posts(*(each["title"] for each in articles[40:50]))
    key = server.write("/v1/keys", {"name": "site", "kind": "publishable"})["key"]
    folder = tmp_path_factory.mktemp("newspaper")
    html = PAGE.read_text().replace("http://127.0.0.1:8000", server.url).replace("PUBLISHABLE_KEY", key)
    (folder / "index.html").write_text(html)
    (folder / "private.html").write_text(html.replace("data-key=", "data-private data-key="))
    seed = next(each["id"] for each in articles if server.read("/v1/related", article=each["id"])["items"])
    with ThreadingHTTPServer(("127.0.0.1", PORT), partial(SimpleHTTPRequestHandler, directory=folder)) as files_served:
        threading.Thread(target=files_served.serve_forever).start()
        yield f"?article={seed}"
        files_served.shutdown()


@pytest.fixture
def page(new_page):
    page = new_page()
    page.add_init_script(KEEP_LISTS)
    return page


def drawn(page):
    page.wait_for_function("Object.keys(lists).length == 3")
    return page.evaluate("lists")


def headlines(page, placement):
    return page.locator(f"[placement={placement}] [part=headline]")


def test_three_boxes_are_drawn_and_a_click_changes_the_next_list(server, site, page):
    page.goto(f"{ORIGIN}/{site}")
    lists = drawn(page)
    for name in BOXES:
        assert lists[name]["items"]
        expect(headlines(page, name)).to_have_text([item["title"] for item in lists[name]["items"]])
    stories = [item["story"] for each in lists.values() for item in each["items"]]
    assert len(set(stories)) == len(stories)

    clicked = lists["for-you"]["items"][1]
    headlines(page, "for-you").nth(1).click()
    expect(page.locator("h1")).to_have_text(clicked["title"])
    drawn(page)
    page.goto(f"{ORIGIN}/{site}")
    after = drawn(page)
    assert clicked["id"] not in [item["id"] for each in after.values() for item in each["items"]]
    profile = page.request.get(
        f"{server.url}/v1/readers/me/profile",
        headers={"Authorization": f"Bearer {page.evaluate('BroadsheetList.guestToken')}"},
    ).json()
    assert profile["categories"].keys() == clicked["categories"].keys()
    assert max(item["personal"] for item in after["for-you"]["items"]) > 0

    (rate,) = server.read("/v1/attribution", placement="for-you")["items"]
    assert (rate["readers"], rate["reads"]) == (1, 1)
    assert rate["shown"] > 1

    token = token_for(server, "ada", guest_token=page.evaluate("BroadsheetList.guestToken"))
    page.evaluate("token => { lists = {}; broadsheet.dataset.token = token; BroadsheetList.refresh() }", token)
    assert clicked["id"] not in [item["id"] for each in drawn(page).values() for item in each["items"]]
    # The guest is no more, and its token must not leave the next visit without lists.
    page.reload()
    assert drawn(page)["for-you"]["items"]


def test_only_what_comes_into_view_is_reported(site, page):
    reported = []
    page.on("request", lambda request: "/events" in request.url and reported.extend(request.post_data_json["events"]))
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto(f"{ORIGIN}/{site}")
    items = drawn(page)["for-you"]["items"]
    with page.expect_response("**/v1/events"):
        headlines(page, "for-you").last.scroll_into_view_if_needed()
    eventually(lambda: page.wait_for_timeout(50) or items[-1]["id"] in [event["article"] for event in reported])
    assert items[0]["id"] not in [event["article"] for event in reported]


def test_a_private_page_gets_lists_and_stores_and_sends_nothing(site, page):
    methods = set()
    page.on("request", lambda request: methods.add(request.method))
    page.goto(f"{ORIGIN}/private.html{site}")
    title = drawn(page)["for-you"]["items"][0]["title"]
    headlines(page, "for-you").first.click()
    expect(page.locator("h1")).to_have_text(title)
    drawn(page)
    assert (methods, page.evaluate("localStorage.length")) == ({"GET"}, 0)


def test_markup_in_a_headline_stays_text(server, site, page):
    server.add_articles(article("sly", title="<img src=x onerror='alert(1)'> & co"))
    rule = server.rule("pin", "sly", placement="for-you")
    page.goto(f"{ORIGIN}/{site}")
    expect(page.locator("[placement=for-you] [part~=pinned] a")).to_have_text("<img src=x onerror='alert(1)'> & co")
    assert page.locator("img").count() == 0
    server.write(f"/v1/rules/{rule['id']}", method="DELETE")


def test_an_origin_that_is_not_allowed_keeps_the_pages_own_content_and_is_told_why(site, page):
    with page.expect_console_message(lambda message: "BROADSHEET_CORS_ORIGINS" in message.text):
        page.goto(f"http://127.0.0.1:{PORT}/{site}")
    expect(page.get_by_text("Recommendations will appear here.")).to_be_visible()
