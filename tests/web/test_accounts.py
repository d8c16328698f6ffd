import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.callers import PASSWORD
from tests.support.publisher import Publisher, item, rss
from tests.support.server import eventually
from tests.web.browsing import accessibility_problems, enter, follow, headlines, press, signed_in, submit


@pytest.fixture
def page(server, new_page):
    return new_page(base_url=server.url)


@pytest.fixture
def username(server, new_page):
    return signed_in(new_page, server).username


def post_form(server, path, fields, **headers):
    """As a browser with no script would: with the cookie and the token of a page that it has just loaded."""
    form = httpx.get(f"{server.url}/sign-in", trust_env=False)
    token = re.search(r'name="csrf" value="(\w+)"', form.text)[1]
    return httpx.post(
        server.url + path, data={"csrf": token} | fields, cookies=form.cookies, headers=headers, trust_env=False
    )


def test_the_first_start_leads_from_its_link_to_a_first_list(server, page, new_page, tmp_path):
    link = eventually(lambda: re.search(r"http\S+/join\S+", server.log.read_text()))[0]
    page.goto("/")
    expect(page.get_by_text("This site has no admin yet")).to_be_visible()
    page.goto(link)
    enter(page, "Ada", "Make my account")
    expect(page.get_by_role("button", name="Add the starter feeds")).to_be_visible()

    with Publisher() as site:
        feed = site.serve("/feed", rss(item("Ferry timetable changes on Monday", f"{site.url}/ferry")))
        other = site.serve("/other", rss(item("Choir wins a prize", f"{site.url}/choir"), title="The Bugle"))
        opml = tmp_path / "mine.opml"
        opml.write_text(f'<opml><body><outline text="Local"><outline xmlUrl="{feed}"/></outline></body></opml>')
        page.get_by_label("OPML file").set_input_files(opml)
        submit(page, "Import")
        expect(page.get_by_role("status").first).to_contain_text("Added 1 feed")
        page.get_by_label("Address of a site").fill(other)
        submit(page, "Add")
        expect(page.get_by_text("The Bugle has brought 1 article.")).to_be_visible()
        server.write("/v1/feeds/poll")

    follow(page, "Read the front page")
    assert sorted(headlines(page)) == ["Choir wins a prize", "Ferry timetable changes on Monday"]
    follow(page, "Feeds")
    follow(page, "All of Local")
    assert headlines(page) == ["Ferry timetable changes on Monday"]
    follow(page, "The Bugle")
    assert headlines(page) == ["Choir wins a prize"]
    assert accessibility_problems(page) == []

    second = new_page()
    second.goto(link)
    second.get_by_label("Username").fill("Eve")
    second.get_by_label("Password").fill(PASSWORD)
    press(second, "Make my account")
    expect(second.get_by_role("alert")).to_contain_text("invitation")


def test_sign_up_is_closed(server, page):
    page.goto("/join")
    expect(page.get_by_role("heading", level=1)).to_have_text("By invitation only")
    reply = post_form(server, "/join", {"username": "mallory", "password": PASSWORD})
    assert (reply.status_code, "Sign-up is closed" in reply.text) == (403, True)


def test_signing_in_returns_to_the_page_that_was_wanted_and_signing_out_ends_the_token(server, page, username):
    page.goto("/search?q=ferry")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill("not the password")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("The username or the password is wrong.")
    expect(page.get_by_label("Username")).to_have_value(username)
    enter(page, username, "Sign in")
    assert page.url == f"{server.url}/search?q=ferry"

    cookies = page.context.cookies()
    follow(page, "Account")
    submit(page, "Sign out")
    page.context.add_cookies(cookies)
    page.goto("/saved")
    assert page.url == f"{server.url}/sign-in?next=%2Fsaved"


def test_a_password_can_be_changed_here_or_reset_by_the_operator(server, new_page, page):
    mine = signed_in(new_page, server)
    mine.goto("/account")
    mine.get_by_label("Current password").fill(PASSWORD)
    mine.get_by_label("New password").fill("  a new one  ")
    submit(mine, "Change it")
    expect(mine.get_by_text("Your password is changed.")).to_be_visible()
    page.goto("/")
    enter(page, mine.username, "Sign in", "  a new one  ")

    server.write(f"/v1/accounts/{mine.username}", {"password": "the operator's"}, method="PATCH")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_guessing_passwords_is_throttled(server, username):
    replies = (post_form(server, "/sign-in", {"username": username, "password": "a guess"}) for _ in range(30))
    refusal = next(reply for reply in replies if reply.status_code != 403)
    assert (refusal.status_code, "try again in" in refusal.text) == (429, True)


@pytest.mark.parametrize(("scheme", "secure"), [("http", False), ("https", True)])
def test_the_cookie_is_secure_exactly_under_https(server, username, scheme, secure):
    reply = post_form(server, "/sign-in", {"username": username, "password": PASSWORD}, **{"X-Forwarded-Proto": scheme})
    (cookie,) = [each for each in reply.headers.get_list("set-cookie") if each.startswith("broadsheet_session")]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert ("Secure" in cookie.split("; ")) == secure


@pytest.mark.parametrize("then", ["//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\t/x"])
def test_a_form_never_leads_to_another_site(server, then):
    assert post_form(server, "/theme", {"back": then}).headers["location"] == "/"


def test_there_are_no_sample_readers_outside_the_demo(server):
    assert post_form(server, "/sample", {"reader": "sports-fan"}).status_code == 404
