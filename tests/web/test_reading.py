import httpx
from playwright.sync_api import expect

from tests.support.server import eventually
from tests.web.browsing import follow, headlines, press, signed_in, submit


def kickers(page):
    return page.locator(".story .kicker a").all_text_contents()


def events_of(demo, page, kind):
    return [
        each
        for each in demo.read(f"/v1/readers/{page.reader}/data")["records"].get("events", [])
        if each["type"] == kind
    ]


def test_the_typefaces_load_from_the_site(fan):
    loading = "Promise.all([...document.fonts].map(font => font.load().then(() => font.status)))"
    assert fan.evaluate(loading) == ["loaded"] * 3


def test_one_click_gives_each_sample_reader_their_own_labelled_paper(fan):
    expect(fan.get_by_text("all its news is fictional")).to_be_visible()
    assert kickers(fan)[:7].count("Sports") >= 3
    assert fan.locator(".story .reason").count() == fan.locator(".story").count() == 23
    expect(fan.locator(".also").first).to_contain_text("Also in")
    expect(fan.get_by_role("region", name="Most talked about").get_by_role("listitem")).to_have_count(5)

    follow(fan, "Change reader")
    submit(fan, "Read as the Arts lover")
    assert sum(kicker in ("Arts", "Entertainment") for kicker in kickers(fan)[:7]) >= 3


def test_the_sections_fit_on_one_line_of_a_small_laptop(fan):
    for width in (1000, 1100, 1280):
        fan.set_viewport_size({"width": width, "height": 800})
        assert len(set(fan.locator(".subjects a").evaluate_all("links => links.map(link => link.offsetTop)"))) == 1


def test_more_stories_repeats_none(fan):
    first = headlines(fan)
    follow(fan, "More stories")
    assert len(headlines(fan)) == 24
    assert not set(first) & set(headlines(fan))


def test_most_read_has_its_readers_and_picking_a_sample_reader_adds_none(fan, demo):
    def counts():
        items = demo.recommend(strategy="most-read", window="7d", limit=500)
        return {item["id"]: item["reads"] for item in items if item["id"].startswith("demo/arts")}

    before = counts()
    follow(fan, "Change reader")
    submit(fan, "Read as the Arts lover")
    # This returns once the earlier reads show too.
    for reader in range(3):
        demo.add_reads(f"passer-by {reader}", "demo/money-01")
    assert counts() == before != {}

    fan.reload()
    expect(fan.get_by_role("region", name="Most read").get_by_role("listitem")).to_have_count(5)
    follow(fan.get_by_role("navigation", name="Pages"), "Most read")
    follow(fan, "Week")
    expect(fan.get_by_role("link", name="Week", exact=True)).to_have_attribute("aria-current", "page")
    expect(fan.locator(".story").first).to_have_attribute("data-article", "demo/money-01")
    expect(fan.locator(".story").first).to_contain_text("3 readers")


def test_sections_latest_and_most_talked_about(fan, demo):
    follow(fan.get_by_role("navigation", name="Sections"), "Life Style")
    assert set(kickers(fan)) == {"Life Style"}

    follow(fan, "Latest")
    times = fan.locator(".story time").evaluate_all("times => times.map(time => time.dateTime)")
    assert len(times) == 24
    assert times == sorted(times, reverse=True)

    follow(fan, "Most talked about")
    first = fan.locator(".story").first.get_attribute("data-article")
    (top,) = [
        each for each in demo.read("/v1/trending")["items"] if first in (its["id"] for its in (each, *each["also"]))
    ]
    expect(fan.locator(".story").first).to_contain_text(f"{top['mentions']} mentions")
    expect(fan.locator(".story").first.get_by_role("img", name="Mentions by hour")).to_be_visible()


def test_reading_an_article_moves_it_from_the_front_page_to_the_history(demo, new_page):
    page = signed_in(new_page, demo)
    page.goto("/")
    lead = headlines(page)[0]
    follow(page, lead)
    expect(page.get_by_role("heading", level=1)).to_have_text(lead)
    expect(page.get_by_role("region", name="Next for you").locator(".story")).to_have_count(4)

    follow(page, "For you")
    assert lead not in headlines(page)
    follow(page, "History")
    assert headlines(page) == [lead]
    timed = eventually(lambda: [each for each in events_of(demo, page, "read") if each["seconds"] is not None])
    assert timed[0]["list_id"].startswith("for-you")


def test_only_what_came_on_screen_is_reported_as_shown(demo, new_page):
    page = signed_in(new_page, demo)
    page.goto("/")
    on_page = page.locator(".story").evaluate_all("stories => stories.map(story => story.dataset.article)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")
    page.goto("/saved")

    def shown():
        return {each["article"] for each in events_of(demo, page, "shown") if each["list_id"].startswith("for-you")}

    assert on_page[0] in eventually(shown)
    assert on_page[-1] not in shown()


def test_an_article_offers_the_related_stories_and_then_more_of_its_section(demo, new_page):
    page = signed_in(new_page, demo)
    articles = demo.read("/v1/articles", section="Economy")["items"]
    found = {each["id"]: demo.read("/v1/related", article=each["id"], limit=4)["items"] for each in articles}
    with_some, with_none = (next(each for each in found if bool(found[each]) == has) for has in (True, False))
    row = page.get_by_role("region", name="Related stories")
    page.goto(f"/article?id={with_some}")
    assert row.locator(".headline").all_inner_texts()[: len(found[with_some])] == [
        each["title"] for each in found[with_some]
    ]
    assert len(set(headlines(page))) == 8

    page.goto(f"/article?id={with_none}")
    assert row.locator(".reason").all_inner_texts() == ["More in Economy"] * 4


def test_like_dislike_and_save_stick_and_can_be_taken_back(fan):
    liked, disliked = headlines(fan)[:2]
    story = fan.locator(".story", has=fan.get_by_role("link", name=liked))
    for mark in ("Dislike", "Like", "Save"):
        story.get_by_role("button", name=mark, exact=True).click()
        expect(story.get_by_role("button", name=mark, exact=True, pressed=True)).to_be_visible()
    expect(story.get_by_role("button", pressed=True)).to_have_text(["Like", "Save"])
    press(fan.locator(".story").nth(1), "Dislike")
    expect(fan.get_by_role("button", name="Dislike", pressed=True)).to_have_count(1)

    fan.reload()
    assert disliked not in headlines(fan)
    follow(fan, "Saved")
    assert headlines(fan) == [liked]
    expect(story.get_by_role("button", pressed=True)).to_have_text(["Like", "Save"])
    press(story, "Save")
    expect(story.get_by_role("button", pressed=True)).to_have_text(["Like"])
    fan.reload()
    expect(fan.get_by_text("Nothing saved yet")).to_be_visible()


def test_a_muted_source_leaves_the_page_until_it_is_unmuted(fan):
    source = fan.locator(".lead .byline b").inner_text()
    fan.locator(".lead summary").click()
    submit(fan.locator(".lead"), f"Mute {source}")
    assert source not in fan.locator(".byline b").all_inner_texts()

    follow(fan, "Interests")
    submit(fan, f"Remove {source}")
    follow(fan, "For you")
    assert source in fan.locator(".byline b").all_inner_texts()


def test_the_slider_re_ranks_in_place(demo, new_page):
    page = signed_in(new_page, demo)
    demo.set_profile(page.reader, {"Arts": 1})
    page.goto("/blend")
    page.evaluate("window.neverReloaded = true")
    lists = []
    for key, alpha in (("Home", 0), ("End", 1)):
        page.get_by_role("slider").press(key)
        expect(page.locator("#blend")).to_have_attribute("data-alpha", f"{alpha:.1f}")
        lists.append(headlines(page))
        assert lists[-1] == [each["title"] for each in demo.recommend(reader=page.reader, alpha=alpha, limit=12)]
    assert lists[0] != lists[1]
    assert page.evaluate("window.neverReloaded")
    assert page.url.endswith("/blend?alpha=1")


def test_search_highlights_narrows_and_says_when_it_finds_nothing(fan):
    follow(fan, "Search")
    fan.get_by_role("searchbox").fill("bank")
    submit(fan, "Search")
    expect(fan.locator(".headline mark").first).to_contain_text("bank", ignore_case=True)
    with fan.expect_event("load"):
        fan.get_by_role("navigation", name="Narrow the search").get_by_role("link", name="Economy").click()
    assert set(fan.locator(".story .kicker").all_text_contents()) == {"Economy"}

    fan.get_by_label("Subject").select_option("Sports")
    submit(fan, "Search")
    expect(fan.get_by_text("Nothing found")).to_be_visible()
    follow(fan, "search everywhere")
    assert len(set(fan.locator(".story .kicker").all_text_contents())) > 1


def test_the_keyboard_alone_will_do(fan):
    fan.keyboard.press("Tab")
    expect(fan.get_by_role("link", name="Skip to the content")).to_be_focused()
    for key in "jjjks":
        fan.keyboard.press(key)
    second = fan.locator(".story").nth(1)
    expect(second.locator(".headline a")).to_be_focused()
    expect(second.get_by_role("button", pressed=True)).to_have_text(["Save"])


def test_it_works_without_javascript(demo, new_page):
    page = signed_in(new_page, demo, java_script_enabled=False)
    page.goto("/latest")
    first = headlines(page)[0]
    submit(page.locator(".story").first, "Save")
    assert page.url.endswith("/latest")
    follow(page, "Saved")
    assert headlines(page) == [first]


def test_a_chosen_theme_outlasts_the_page(fan):
    submit(fan, "Dark")
    follow(fan, "Latest")
    expect(fan.locator("body")).to_have_css("background-color", "rgb(23, 22, 20)")


def test_a_long_history_comes_in_pages(demo, new_page):
    page, articles = signed_in(new_page, demo), demo.read("/v1/articles", limit=30)["items"][::-1]
    reads = [{"id": each["id"], "article": each["id"], "at": each["published_at"]} for each in articles]
    demo.write("/v1/events", {"events": [read | {"reader": page.reader, "type": "read"} for read in reads]})
    page.goto("/history")
    first = headlines(page)
    follow(page, "Earlier")
    assert (len(first), first[0]) == (24, articles[-1]["title"])
    assert sorted(first + headlines(page)) == sorted(each["title"] for each in articles)


def test_the_api_keeps_its_own_errors(demo):
    assert demo.get("/v1/nothing").headers["content-type"] == "application/problem+json"
    missing = httpx.get(f"{demo.url}/nothing", trust_env=False)
    assert (missing.status_code, "There is no such page" in missing.text) == (404, True)
