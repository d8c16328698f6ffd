"""Pages that need data of their own, such as a study's report, are checked by the tests that make them."""

import pytest

from tests.web.browsing import PHONE, accessibility_problems, signed_in

READERS_PAGES = (
    "/ /section?name=Arts /most-read /talked-about /latest /blend /article?id=demo/sports-01 /search?q=bank "
    "/saved /history /interests /welcome /account /sign-in /join?invitation=x /nothing"
)
DESK = (
    "/desk /desk/start /desk/categories /desk/rules /desk/placements /desk/placements/for-you /desk/preview "
    "/desk/people /desk/keys"
)


@pytest.mark.parametrize(
    ("paths", "options"),
    [
        (f"{READERS_PAGES} {DESK}", {"viewport": PHONE}),
        ("/ /blend /search?q=bank /interests /desk", {"color_scheme": "dark"}),
    ],
    ids=["phone", "dark desktop"],
)
def test_no_page_has_a_serious_accessibility_problem(demo, new_page, paths, options):
    page = signed_in(new_page, demo, "admin", **options)
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    found = {}
    for path in paths.split():
        assert page.goto(path).status == (404 if path == "/nothing" else 200), path
        found[path] = accessibility_problems(page)
    assert {path: its for path, its in found.items() if its} == {}
    assert errors == []


def test_the_check_can_fail(page):
    page.set_content('<html lang="en"><title>A page</title><main><button></button></main></html>')
    assert accessibility_problems(page) == ["button-name: <button></button>"]
