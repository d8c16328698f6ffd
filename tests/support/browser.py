"""Real Chromium, which can reach nothing but this machine."""

import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# The shell opens a page for a fifth of the work, since it draws no window around it.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    # Not Playwright's routing, which would answer CORS preflights in the server's place.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# Only a failing test waits this long, and a busy machine should fail none.
_PATIENCE_MS = 90_000

expect.set_options(timeout=_PATIENCE_MS)


def executable():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable(), args=_OFFLINE) as it:
        yield it


# For a module and not the session, since Playwright's event loop would be in the way of other tests' own.
@pytest.fixture(scope="module")
def browser():
    if not executable():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Browser tests need Chromium or Chrome: put it on PATH, or set CHROMIUM to its path.")
    with chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies and storage of its own: `new_page(viewport={"width": 390, "height": 800})`."""
    with ExitStack() as contexts:

        def opened(**options):
            context = contexts.enter_context(browser.new_context(**options))
            context.set_default_timeout(_PATIENCE_MS)
            return context.new_page()

        yield opened


@pytest.fixture
def page(new_page):
    return new_page()
