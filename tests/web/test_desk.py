import pytest
from playwright.sync_api import expect

from tests.support.publisher import Publisher, item, rss
from tests.support.server import Api
from tests.web.browsing import accessibility_problems, cells, enter, follow, headlines, press, signed_in, submit

NEWS = {
    "cup": ("Rovers lift the cup after extra time", "Sports"),
    "opera": ("Opera house reopens with a new season", "Arts"),
    "comet": ("Probe lands on a distant comet", "Science"),
    "budget": ("Parliament passes the budget", "Politics"),
}


@pytest.fixture(scope="module", autouse=True)
def news(server):
    articles = [
        {"id": f"a/{name}", "title": title, "section": its, "source": f"{name} news"}
        for name, (title, its) in NEWS.items()
    ]
    server.add_articles(*articles)
    server.add_posts(*({"id": f"p{n}", "author": f"u{n}", "links": ["https://news.example/a/comet"]} for n in range(3)))


@pytest.fixture
def page(server, new_page):
    return signed_in(new_page, server, "editor")


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def test_an_editor_is_told_that_a_private_feed_takes_the_admin(page):
    page.goto("/desk/feeds")
    with Publisher() as site:
        page.get_by_label("Address of a site").fill(site.serve("/feed", rss()))
        press(page, "Add")
        expect(page.get_by_text("Only the admin may add a feed that is not at a public address.")).to_be_visible()
        assert site.requests == []


def test_a_failing_feed_says_why_and_recovers_when_polled(server, new_page):
    page = signed_in(new_page, server, "admin")
    page.goto("/desk/feeds")
    page.get_by_label("Address of a site").fill("javascript:alert(1)")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("should be the http:// or https:// address")
    with Publisher() as site:
        page.get_by_label("Address of a site").fill(site.serve("/feed", status=500))
        submit(page, "Add")
        expect(row(page, "Failing")).to_contain_text("500")
        assert accessibility_problems(page) == []
        assert "1 feed is failing" in page.request.get("/desk").text()
        site.serve("/feed", rss(item("Lighthouse repainted", f"{site.url}/light", pubDate="1 Jan 2020 10:00 GMT")))
        submit(page, "Poll now")
    expect(row(page, "The Harbour Post")).to_contain_text("Healthy")
    assert "failing" not in page.request.get("/desk").text()

    follow(page, "The Harbour Post")
    assert accessibility_problems(page) == []
    page.get_by_label("Folder").fill("Coast")
    submit(page, "Save")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as OPML").click()
    assert 'text="Coast"' in download.value.path().read_text()
    follow(page, "The Harbour Post")
    submit(page, "Unsubscribe")
    expect(page.get_by_text("No feeds yet")).to_be_visible()


def test_a_long_list_of_feeds_comes_in_pages_and_can_be_searched(server, new_page, tmp_path):
    page = signed_in(new_page, server, "admin")
    with Publisher() as site:
        outlines = "".join(f'<outline text="Feed {n:02}" xmlUrl="{site.url}/{n}"/>' for n in range(52))
        (tmp_path / "many.opml").write_text(f'<opml><body>{outlines}<outline xmlUrl="ftp://x"/></body></opml>')
        page.goto("/desk/feeds")
        page.get_by_label("OPML file").set_input_files(tmp_path / "many.opml")
        submit(page, "Import")
        expect(page.locator(".notice")).to_contain_text("1 was left out: 'ftp://x' is not")
        assert len(cells(page, "Feeds and their health")) == 50
        follow(page, "More feeds")
        assert len(cells(page, "Feeds and their health")) == 2
        page.goto("/desk/feeds?q=FEED+07")
        assert [row[0].partition("\n")[0] for row in cells(page, "Feeds and their health")] == ["Feed 07"]
        for feed in server.read("/v1/feeds")["items"]:
            server.delete(f"/v1/feeds/{feed['id']}")


def test_a_social_source_is_added_paused_and_removed_and_its_token_never_shown(server, new_page):
    page = signed_in(new_page, server, "admin")
    page.goto("/desk/sources")
    with Publisher() as site:
        site.serve("/api/v1/timelines/public", b"[]")
        page.get_by_text("Mastodon: a server’s timeline").click()
        form = page.get_by_role("form", name="Mastodon: a server’s timeline")
        form.get_by_label("Server", exact=True).fill(site.url)
        form.get_by_label("Access token").fill("a-secret-token")
        submit(form, "Add this source")
        submit(page, "Pause")
    (source,) = server.read("/v1/sources")["items"]
    assert (source["paused"], source["has_token"]) == (True, True)
    expect(row(page, "mastodon")).to_contain_text("Paused")
    assert "a-secret-token" not in page.content()
    assert accessibility_problems(page) == []
    submit(page, "Remove")
    assert server.read("/v1/sources")["items"] == []


def test_a_trending_story_has_its_sparkline_and_can_be_blocked(page):
    page.goto("/desk")
    assert cells(page, "Trending stories")[0][2:4] == ["3", "3"]
    expect(row(page, "comet").get_by_role("img", name="Mentions by hour")).to_be_visible()
    submit(row(page, "comet"), "Block")
    follow(page, "For you")
    assert NEWS["comet"][0] not in headlines(page)
    page.goto("/desk/rules")
    expect(row(page, "comet").locator("small")).to_have_text("story")
    submit(page, "End")
    follow(page, "For you")
    assert NEWS["comet"][0] in headlines(page)


def test_a_pin_leads_the_front_page_and_a_blocked_source_leaves_it(server, page):
    server.set_profile(page.reader, {"Sports": 1})
    page.goto("/desk/rules?q=opera")
    one, many = (page.get_by_role("region", name=name) for name in ("One article", "Many articles"))
    one.get_by_label(NEWS["opera"][0]).check()
    one.get_by_role("combobox", name="For").select_option("6 hours")
    submit(one, "Add the rule")
    expect(row(page, "Pinned at 1")).to_contain_text("in 6 hours")
    many.get_by_label("Named").fill("Cup News")
    submit(many, "Add the rule")
    assert accessibility_problems(page) == []
    follow(page, "For you")
    assert headlines(page)[0] == NEWS["opera"][0]
    expect(page.locator(".lead")).to_contain_text("Editor’s choice")
    assert NEWS["cup"][0] not in headlines(page)
    for rule in server.read("/v1/rules")["items"]:
        server.write(f"/v1/rules/{rule['id']}", method="DELETE")


def test_a_correction_moves_an_article_and_can_be_undone(page):
    page.goto("/desk/categories")
    row(page, "budget").get_by_role("combobox").select_option("Economy")
    submit(row(page, "budget"), "Correct")
    expect(row(page, "budget")).to_contain_text("An editor")
    page.goto("/section?name=Economy")
    assert NEWS["budget"][0] in headlines(page)
    page.goto("/desk/categories?origin=correction")
    submit(page, "Undo")
    expect(page.get_by_text("No such articles")).to_be_visible()


def test_a_placement_is_made_filtered_and_tested(server, page):
    page.goto("/desk/placements")
    page.get_by_label("A new placement’s name").fill("Side Bar")
    submit(page, "Make it")
    page.locator("[name=section]").fill("Arts\nScience\n")
    page.get_by_label("Name of the test").fill("trial")
    page.get_by_role("group", name="Variant 2").get_by_label("Its α").fill("0.8")
    submit(page, "Save the placement")
    saved = server.read("/v1/placements/side-bar")
    assert saved["filters"]["section"] == ["Arts", "Science"]
    assert [(each["name"], each["alpha"]) for each in saved["experiment"]["variants"]] == [
        ("control", None),
        ("challenger", 0.8),
    ]
    submit(page, "Save the placement")
    assert server.read("/v1/placements/side-bar") == saved

    events, readers = [], {"control": 0, "challenger": 0}
    for reader in map(str, range(20)):
        served = server.read("/v1/recommendations", placement="side-bar", reader=reader)
        readers[served["variant"]] += 1
        actions = [("shown", "a/opera"), ("shown", "a/comet")] + [("read", "a/opera")] * (
            served["variant"] != "control"
        )
        events += [
            {"id": kind + its, "type": kind, "article": its, "reader": reader, "list_id": served["id"]}
            for kind, its in actions
        ]
    server.write("/v1/events", {"events": events})
    page.reload()
    control, challenger = cells(page, "Click rates by placement and variant")
    assert control[1:5] == [str(readers["control"]), str(2 * readers["control"]), "0", "0.0%"]
    assert challenger[4] == "50.0%"
    assert "+50.0 points" in challenger[6]
    assert accessibility_problems(page) == []


def test_a_stale_form_keeps_a_colleagues_test_and_what_was_typed(server, page):
    server.place("shared")
    page.goto("/desk/placements/shared")
    theirs = server.place("shared", experiment={"name": "trial", "variants": [{"name": "a"}, {"name": "b"}]})
    page.get_by_label("Title").fill("A new title")
    press(page, "Save the placement")
    expect(page.get_by_role("alert")).to_contain_text("since you loaded it: there is a change to its experiment")
    expect(page.get_by_label("Title")).to_have_value("A new title")
    assert server.read("/v1/placements/shared") == theirs


def test_saving_a_placement_keeps_the_settings_that_its_form_does_not_show(server, page):
    before = server.place("weekly", strategy="most-read", window="7d", chart=True)
    page.goto("/desk/placements/weekly")
    submit(page, "Save the placement")
    assert server.read("/v1/placements/weekly") == before


def test_trendings_pin_leaves_a_colleagues_pin_and_its_note(server, page):
    page.goto("/desk")
    theirs = server.rule("pin", "a/comet", placement="for-you", position=3, note="Until the landing")
    press(row(page, "comet"), "Pin")
    expect(page.locator(".toast")).to_contain_text("(at position 3, noted “Until the landing”)")
    assert server.read("/v1/rules")["items"] == [theirs]
    server.write(f"/v1/rules/{theirs['id']}", method="DELETE")


def test_a_preview_is_the_readers_list_and_leaves_no_trace(server, page):
    server.set_profile("auth0|12", {"Arts": 1})
    before = server.read("/v1/readers/auth0|12/data")["records"]
    page.goto("/desk/preview")
    page.get_by_label("Reader", exact=True).fill("auth0|12")
    page.get_by_label("Strategy").select_option("personal")
    submit(page, "Preview")
    assert cells(page, "The reader’s list")[0][1].startswith(NEWS["opera"][0])
    follow(page, "Trending")
    assert server.read("/v1/readers/auth0|12/data")["records"] == before


def test_a_key_is_shown_once_and_can_be_revoked(server, new_page, page):
    assert page.goto("/desk/keys").status == 403
    admin = signed_in(new_page, server, "admin", permissions=["clipboard-read", "clipboard-write"])
    admin.goto("/desk/keys")
    form = admin.get_by_role("region", name="A server key")
    form.get_by_label("Name").fill("CMS")
    form.get_by_label("(read)").check()
    press(form, "Make a server key")
    press(admin, "Copy it")
    expect(admin.locator(".toast")).to_have_text("Copied.")
    with Api(server.url, admin.evaluate("navigator.clipboard.readText()")) as cms:
        assert (cms.get("/v1/articles").status_code, cms.get("/v1/feeds").status_code) == (200, 403)
        follow(admin, "Done")
        assert cms.key not in admin.content()
        submit(admin, "Revoke")
        assert cms.get("/v1/articles").status_code == 401


def test_an_admin_invites_a_reader_and_makes_them_an_editor(server, new_page):
    admin, guest = signed_in(new_page, server, "admin"), new_page(base_url=server.url)
    admin.goto("/desk/people")
    press(admin, "Make a link")
    guest.goto(admin.locator(".secrets code").inner_text())
    enter(guest, "Zoë Lee", "Make my account")
    expect(guest.get_by_role("heading", level=1)).to_have_text("What do you like to read?")
    assert guest.goto("/desk").status == 403

    follow(admin, "Done")
    row(admin, "Zoë Lee").get_by_role("combobox").select_option("editor")
    submit(row(admin, "Zoë Lee"), "Set role")
    guest.reload()
    enter(guest, "Zoë Lee", "Sign in")
    expect(guest.get_by_role("heading", level=1)).to_have_text("Trending")


def test_a_source_is_muted_from_the_history_by_its_name(server, page):
    server.add_reads(page.reader, "a/cup")
    page.goto("/history")
    page.locator(".story summary").click()
    submit(page, "Mute cup news")
    assert server.read(f"/v1/readers/{page.reader}/profile")["mutes"] == [{"kind": "source", "name": "cup news"}]


def test_related_is_offered_and_previewed_only_beside_an_article(page):
    for name, offers in ("for-you", 0), ("related", 1):
        page.goto(f"/desk/placements/{name}")
        expect(page.locator("[name=strategy] [value=related]")).to_have_count(offers)
    follow(page, "Preview it")
    expect(page.get_by_text("beside the newest article")).to_be_visible()


def test_the_sidebar_keeps_a_pin_that_nobody_talks_about(server, page):
    server.add_articles({"id": "quiet", "title": "Allotment rents are frozen"})
    rule = server.rule("pin", "quiet", placement="most-talked-about")
    page.goto("/")
    expect(page.locator(".chart li").first).to_contain_text("Allotment rents are frozen")
    server.write(f"/v1/rules/{rule['id']}", method="DELETE")


def test_the_chart_of_interests_can_be_saved_after_a_category_is_dropped(server, page):
    server.set_profile(page.reader, {"Sports": 1, "Arts": 1})
    kept = [each for each in server.read("/v1/categories")["items"] if each["name"] in ("Sports", "Science")]
    server.write("/v1/categories", {"items": kept}, method="PUT", wait=False)
    page.goto("/interests")
    expect(page.get_by_role("slider")).to_have_count(2)
    submit(page, "Save the chart")
    assert server.read(f"/v1/readers/{page.reader}/profile")["typed"] == {"Sports": 100}
    server.write("/v1/categories", method="DELETE", wait=False)
