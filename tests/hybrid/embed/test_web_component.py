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
from tests.support.news import article, from_now
from tests.support.server import eventually

PAGE = Path(__file__).parents[3] / "examples/newspaper/index.html"
PORT = free_port()
ORIGIN = f"http://localhost:{PORT}"
SETTINGS = {"cors_origins": ORIGIN}
BOXES = ["related", "most-talked-about", "for-you"]
CHARTS = ["most-read", "most-talked-about"]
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
    script = f'<script src="{server.url}/v1/embed/broadsheet-list.js" data-key="{key}"></script>'
    boxes = "".join(f'<broadsheet-list placement="{name}"></broadsheet-list>' for name in ("related", "latest"))
    for name, body in [
        ("story", script + boxes),
        ("bare", script),
        ("unconsented", script.replace("data-key", "data-private data-key") + boxes),
        ("coming", script + boxes),
    ]:
        server.add_articles(article(name, embargo_until=from_now(3600) if name == "coming" else None))
        canonical = f'<link rel="canonical" href="https://www.news.example/{name}/?utm_source=search">'
        (folder / f"{name}.html").write_text(f"<!doctype html>{canonical}{body}")
    (folder / "home.html").write_text(f"<!doctype html>{script}")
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
    page.wait_for_function("Object.keys(lists).length == document.querySelectorAll('broadsheet-list').length")
    return page.evaluate("lists")


def outside_charts(lists):
    return [item for name, each in lists.items() if name not in CHARTS for item in each["items"]]


def headlines(page, placement):
    return page.locator(f"[placement={placement}] [part=headline]")


def test_three_boxes_are_drawn_and_a_click_changes_the_next_list(server, site, page):
    page.goto(f"{ORIGIN}/{site}")
    lists = drawn(page)
    for name in BOXES:
        assert lists[name]["items"]
        expect(headlines(page, name)).to_have_text([item["title"] for item in lists[name]["items"]])
    stories = [item["story"] for item in outside_charts(lists)]
    assert len(set(stories)) == len(stories)

    clicked = lists["for-you"]["items"][1]
    headlines(page, "for-you").nth(1).click()
    expect(page.locator("h1")).to_have_text(clicked["title"])
    drawn(page)
    page.goto(f"{ORIGIN}/{site}")
    after = drawn(page)
    assert clicked["id"] not in [item["id"] for item in outside_charts(after)]
    profile = page.request.get(
        f"{server.url}/v1/readers/me/profile",
        headers={"Authorization": f"Bearer {page.evaluate('BroadsheetList.guestToken')}"},
    ).json()
    assert profile["categories"].keys() >= clicked["categories"].keys()
    assert {each["article"] for each in profile["influences"]} == {clicked["id"], site.partition("=")[2]}
    assert max(item["personal"] for item in after["for-you"]["items"]) > 0

    (rate,) = server.read("/v1/attribution", placement="for-you")["items"]
    assert (rate["readers"], rate["reads"]) == (1, 1)
    assert rate["shown"] > 1

    token = token_for(server, "ada", guest_token=page.evaluate("BroadsheetList.guestToken"))
    page.evaluate("token => { lists = {}; broadsheet.dataset.token = token; BroadsheetList.refresh() }", token)
    assert clicked["id"] not in [item["id"] for item in outside_charts(drawn(page))]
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


def set_hidden(page, hidden):
    """Headless Chromium shows every tab, so the page is only told."""
    page.evaluate(
        """hidden => {
          Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
          document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def stored_reads(server, page):
    token = page.evaluate("BroadsheetList.guestToken")
    data = page.request.get(f"{server.url}/v1/readers/me/data", headers={"Authorization": f"Bearer {token}"}).json()
    return [each for each in data["records"].get("events", []) if each["type"] == "read"]


def readers_of(server, name):
    return {item["id"]: item["reads"] for item in server.recommend(strategy="most-read", limit=100)}.get(name, 0)


def test_a_page_is_found_by_its_canonical_url_and_read_once_for_the_time_it_was_visible(server, site, page):
    page.clock.install()
    page.goto(f"{ORIGIN}/story.html")
    assert "story" not in [item["id"] for item in drawn(page)["latest"]["items"]]
    assert stored_reads(server, page) == []
    for visible in (1_000, 2_000):
        page.clock.fast_forward(visible * 1_000)
        with page.expect_response(lambda reply: "seconds" in (reply.request.post_data or "")):
            set_hidden(page, True)
        page.clock.fast_forward(10_000 * 1_000)
        set_hidden(page, False)
    reads = sorted((each["article"], each["seconds"]) for each in stored_reads(server, page))
    assert reads == [("story", pytest.approx(1_000, abs=100)), ("story", pytest.approx(3_000, abs=100))]
    assert eventually(lambda: readers_of(server, "story")) == 1


def test_a_click_and_the_page_view_that_follows_are_one_read(server, site, page):
    server.add_articles(article("linked", 0))
    rule = server.rule("pin", "linked", placement="most-read")
    page.goto(f"{ORIGIN}/{site}")
    drawn(page)
    with page.expect_event("load"):
        headlines(page, "most-read").first.click()
    server.write(f"/v1/rules/{rule['id']}", method="DELETE")
    drawn(page)
    page.goto(f"{ORIGIN}/home.html")
    eventually(lambda: len([each for each in stored_reads(server, page) if each["article"] == "linked"]) == 2)
    server.add_reads("someone else", "story")
    assert readers_of(server, "linked") == 1
    assert [rate["reads"] for rate in server.read("/v1/attribution", placement="most-read")["items"]] == [1]


def test_a_page_with_no_list_is_reported_if_it_is_an_article(server, site, page):
    with page.expect_response("**/v1/articles?*"):
        page.goto(f"{ORIGIN}/home.html")
    assert page.evaluate("localStorage.length") == 0
    page.goto(f"{ORIGIN}/bare.html")
    page.wait_for_function("BroadsheetList.guestToken")
    page.goto(f"{ORIGIN}/home.html")
    assert [each["article"] for each in eventually(lambda: stored_reads(server, page))] == ["bare"]


def test_a_private_page_is_neither_looked_up_nor_reported_until_consent(server, site, page):
    asked = []
    page.on("request", lambda request: request.url.startswith(server.url) and asked.append(request.url))
    page.goto(f"{ORIGIN}/unconsented.html")
    assert drawn(page)["latest"]["items"]
    set_hidden(page, True)
    set_hidden(page, False)
    assert page.evaluate("localStorage.length") == 0
    assert [url for url in asked if "unconsented" in url or "/events" in url] == []

    page.evaluate("lists = {}; delete document.querySelector('script').dataset.private; BroadsheetList.refresh()")
    drawn(page)
    set_hidden(page, True)
    assert [each["article"] for each in eventually(lambda: stored_reads(server, page))] == ["unconsented"]


def test_an_embargoed_article_cannot_be_told_from_an_unknown_one_by_its_url(server, site, page):
    page.goto(f"{ORIGIN}/coming.html")
    lists = drawn(page)
    assert (lists["related"]["items"], bool(lists["latest"]["items"])) == ([], True)
    page.goto(f"{ORIGIN}/story.html")
    drawn(page)
    assert stored_reads(server, page) == []
    for url in ("https://news.example/coming", "https://news.example/never"):
        assert server.read("/v1/articles", url=url) == {"items": [], "next_cursor": None}
        assert server.get("/v1/related", params={"url": url}).json()["detail"] == f"There is no article at {url}."
