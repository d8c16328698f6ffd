import json
from collections import Counter
from itertools import groupby

import pytest
from playwright.sync_api import expect

from tests.web.browsing import enter, follow, press, rate, signed_in, submit


@pytest.fixture
def page(demo, new_page):
    return signed_in(new_page, demo)


def profile(demo, page):
    return demo.read(f"/v1/readers/{page.reader}/profile")["categories"]


def test_the_30_second_profile(demo, page):
    page.goto("/")
    follow(page, "Choose your subjects in 30 seconds")
    press(page, "Make my front page")
    expect(page.get_by_role("alert")).to_have_text("Choose at least one subject.")
    for subject in ("Science", "Life Style"):
        page.get_by_label(subject).check()
    submit(page, "Make my front page")
    assert profile(demo, page) == {"Science": 50, "Life Style": 50}
    assert sum(kicker in ("Science", "Life Style") for kicker in page.locator(".fold .kicker").all_text_contents()) >= 3


def test_the_papers_profile_hides_its_labels_and_can_be_resumed(demo, page):
    classified = demo.read("/v1/categories/articles", limit=1000)["items"]
    category = {each["title"]: next(iter(each["categories"])) for each in classified}
    page.goto("/rate")
    titles = page.locator(".question legend").all_inner_texts()
    assert Counter(Counter(category[title] for title in titles).values()) == {5: 15}
    # Unshuffled, there would be one run of each category.
    assert len(list(groupby(titles, category.get))) > 15
    assert "Life Style" not in page.content()

    # A first answer of 0 makes no profile yet, but must be kept.
    page.get_by_label("Not interesting").first.check()
    expect(page.locator(".tally")).to_contain_text("1 of 75 rated")
    page.reload()
    assert page.locator(".question legend").all_inner_texts() == titles
    expect(page.get_by_label("Not interesting").first).to_be_checked()
    press(page, "Done")
    expect(page.locator(".toast")).to_contain_text("every rating is 0")

    rate(page, lambda title: {"Arts": 2, "Crime": 1, "Money": 1}.get(category[title], 0))
    submit(page, "Done")
    assert profile(demo, page) == pytest.approx({"Arts": 50, "Crime": 25, "Money": 25})
    expect(page.locator(".bars label").first).to_have_text("Arts 50%")


def test_the_chart_stays_as_it_was_drawn(demo, page):
    demo.set_profile(page.reader, {"Sports": 80, "Arts": 20})
    demo.add_reads(page.reader, "demo/crime-01")
    page.goto("/interests")
    for slider in page.get_by_role("slider").all():
        slider.fill({"Entertainment": "70", "Sports": "30"}.get(slider.get_attribute("aria-label"), "0"))
    expect(page.locator(".bars label", has_text="Entertainment")).to_contain_text("70%")
    submit(page, "Save the chart")
    assert profile(demo, page) == pytest.approx({"Entertainment": 70, "Sports": 30})

    submit(page, "Forget my interests")
    assert profile(demo, page) == {}


def test_saving_interests_keeps_ratings_and_reading_until_each_is_forgotten(demo, page):
    def parts():
        whole = demo.read(f"/v1/readers/{page.reader}/profile")
        return [name for name in ("typed", "rated", "behaviour") if whole[name]]

    demo.write(f"/v1/readers/{page.reader}/ratings", {"ratings": [{"article": "demo/arts-01", "rating": 2}]})
    demo.add_reads(page.reader, "demo/crime-01", "demo/sports-01")
    chart = profile(demo, page)
    page.goto("/interests")
    submit(page, "Save the chart")
    assert profile(demo, page) == pytest.approx(chart, abs=0.01)
    page.goto("/welcome")
    page.get_by_label("Science").check()
    submit(page, "Make my front page")
    assert profile(demo, page) == {"Science": 100}
    assert parts() == ["typed", "rated", "behaviour"]

    page.goto("/interests")
    submit(page, "Forget my ratings")
    assert parts() == ["typed", "behaviour"]
    submit(page, "Forget my weights")
    assert parts() == ["behaviour"]
    submit(page, "Forget what my reading showed")
    assert parts() == []


@pytest.mark.parametrize("kind", ["questionnaire", "pool"])
def test_only_stored_ratings_are_counted_and_the_rest_are_sent_later(demo, page, kind):
    path = "/rate"
    if kind == "pool":
        path = f"/studies/{demo.write('/v1/studies', {'name': 'Patchy'})['id']}"
        demo.set_profile(page.reader, {"Arts": 1})
        demo.write(f"/v1{path}/participants", {"readers": [page.reader]})
        demo.write(f"/v1{path}/pool", reader=page.reader)

    def answer(*places):
        for place in places:
            page.get_by_label("Very interesting").nth(place).check()

    def expect_stored(count):
        expect(page.locator(".tally output")).to_have_text(str(count))
        if kind == "pool":
            items = demo.write(f"/v1{path}/pool", reader=page.reader)["items"]
        else:
            items = demo.read(f"/v1/readers/{page.reader}/questionnaire")["items"]
        assert sum(item["rating"] == 2 for item in items) == count

    warning = page.locator(".tally").get_by_role("alert")
    page.goto(path)
    answer(0)
    expect_stored(1)
    page.context.set_offline(True)
    answer(1, 2)
    expect(warning).to_contain_text("2 ratings are not saved yet")
    expect_stored(1)
    page.context.set_offline(False)
    answer(3)
    expect_stored(4)
    expect(warning).to_be_hidden()

    demo.write(f"/v1/readers/{page.reader}/tokens", method="DELETE")
    answer(4, 5)
    expect(warning).to_contain_text("2 ratings are not saved yet")
    press(page, "Done")
    expect_stored(4)
    follow(page, "Sign in again")
    enter(page, page.username, "Sign in")
    expect_stored(6)
    expect(page.get_by_label("Very interesting").nth(5)).to_be_checked()

    # Signing in from another tab changes the token that this page's form needs.
    demo.write(f"/v1/readers/{page.reader}/tokens", method="DELETE")
    answer(6)
    expect(warning).to_contain_text("1 rating is not saved yet")
    other_tab = page.context.new_page()
    other_tab.goto("/sign-in")
    enter(other_tab, page.username, "Sign in")
    expect_stored(7)
    if kind == "pool":
        demo.write(f"/v1{path}", method="DELETE")


def test_unsaved_ratings_are_still_reported_after_done_was_refused(page):
    page.goto("/rate")
    page.get_by_label("Not interesting").first.check()
    press(page, "Done")
    expect(page.locator(".toast")).to_contain_text("every rating is 0")
    page.context.set_offline(True)
    page.get_by_label("Very interesting").nth(1).check()
    expect(page.locator(".tally")).to_contain_text("1 rating is not saved yet")


def test_a_like_after_the_session_has_ended_is_not_shown_as_stored(demo, page):
    page.goto("/latest")
    demo.write(f"/v1/readers/{page.reader}/tokens", method="DELETE")
    page.locator("[data-mark=like]").first.click()
    expect(page).to_have_url(f"{demo.url}/sign-in?next=%2Flatest")


def test_the_trees_interests_show_with_their_keywords(demo, page):
    demo.add_reads(page.reader, "demo/sports-03", "demo/sports-05", "demo/sports-07")
    page.goto("/interests")
    first = demo.read("/v1/interests", reader=page.reader)["items"][0]
    expect(page.locator(".thread h3").first).to_have_text(" · ".join(first["keywords"][:4]))
    expect(page.get_by_role("region", name="What weighed most").get_by_role("listitem")).to_have_count(3)


def test_following_a_town(page):
    page.goto("/interests")
    following = page.get_by_role("region", name="Following")
    following.get_by_label("Name").fill("Dunmarrow")
    submit(following, "Follow")
    follow(page, "For you")
    expect(page.get_by_text("Because you follow Dunmarrow").first).to_be_visible()


def test_a_private_feed_address_works_until_the_next_is_made(page):
    addresses = []
    for _ in range(2):
        page.goto("/account")
        press(page, "Make my feed’s address")
        addresses.append(page.locator(".secrets code").inner_text())
    assert [page.request.get(address).status for address in addresses] == [401, 200]


def test_export_and_then_delete_my_data(demo, page):
    demo.set_profile(page.reader, {"Health": 1})
    page.goto("/account")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export my data").click()
    assert json.loads(download.value.path().read_text())["profile"]["typed"] == {"Health": 100}

    page.get_by_label("Delete my account").check()
    submit(page, "Delete everything")
    expect(page.get_by_text("Your account and all your data are deleted.")).to_be_visible()
    assert demo.get(f"/v1/readers/{page.reader}/profile").status_code == 404
    assert demo.read("/v1/accounts", readers=page.reader)["items"] == []
