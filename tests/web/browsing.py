"""What the site's tests do again and again."""

from itertools import count

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.callers import PASSWORD, session_for

PHONE = {"width": 360, "height": 740}
_NUMBERS = count()


def signed_in(new_page, server, role="reader", **options):
    """A page of a new account, whose `reader` and `username` it carries. It says yes when asked to confirm."""
    session = session_for(server, f"{role}{next(_NUMBERS)}", role)
    page = new_page(base_url=server.url, **options)
    page.context.add_cookies(
        [{"name": f"broadsheet_session_{server.port}", "value": session["token"], "url": server.url}]
    )
    page.on("dialog", lambda dialog: dialog.accept())
    page.reader, page.username = session["account"]["reader"], session["account"]["username"]
    return page


def press(scope, name):
    scope.get_by_role("button", name=name).click()


def submit(scope, name):
    """Presses a button that leads to a page, and waits until that has loaded."""
    with getattr(scope, "page", scope).expect_event("load"):
        press(scope, name)


def follow(scope, name):
    with getattr(scope, "page", scope).expect_event("load"):
        scope.get_by_role("link", name=name, exact=True).first.click()


def enter(page, username, button, password=PASSWORD):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    submit(page, button)


def headlines(page, scope="main"):
    return page.locator(f"{scope} .story .headline").all_inner_texts()


def cells(scope, table):
    rows = scope.get_by_role("group", name=table, exact=True).locator("tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))")


def rate(page, rating_of):
    """Answers every question on the page by its headline, and returns the answers."""
    given = {title: rating_of(title) for title in page.locator(".question legend").all_inner_texts()}
    click = "(questions, given) => questions.forEach((each, n) => each.querySelectorAll('input')[given[n]].click())"
    page.locator(".question").evaluate_all(click, list(given.values()))
    expect(page.locator(".tally")).to_contain_text(f"{len(given)} of {len(given)} rated")
    return given


def accessibility_problems(page):
    """axe-core's serious and critical findings, and any sideways scrolling."""
    violations = Axe().run(page).response["violations"]
    found = [
        f"{each['id']}: {each['nodes'][0]['html']}" for each in violations if each["impact"] in ("serious", "critical")
    ]
    return found + ["scrolls sideways"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
