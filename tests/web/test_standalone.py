"""The site as a process of its own, behind a proxy whose services can fail."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.callers import session_for
from tests.support.server import Server
from tests.web.browsing import enter, follow, headlines, press, submit

PROFILE = ("/v1/accounts", "/v1/sessions", "/v1/readers", "/v1/events")


class Forwarding(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path.startswith(self.server.down):
            return self.send_error(502)
        reply = self.server.api.request(self.command, self.path, content=body, headers=dict(self.headers))
        self.send_response(reply.status_code)
        self.send_header("Content-Type", reply.headers.get("Content-Type", ""))
        self.end_headers()
        return self.wfile.write(reply.content)

    do_GET = do_POST = do_DELETE = answer  # noqa: N815


class Proxy(ThreadingHTTPServer):
    down = ()

    @contextmanager
    def without(self, *prefixes):
        self.down = prefixes
        try:
            yield
        finally:
            self.down = ()


@pytest.fixture(scope="module")
def proxy(demo):
    with Proxy(("127.0.0.1", 0), Forwarding) as proxy, httpx.Client(base_url=demo.url, trust_env=False) as proxy.api:
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture(scope="module")
def site(demo, proxy, tmp_path_factory):
    session_for(demo, "Edie", "editor")
    settings = {"url": f"http://127.0.0.1:{proxy.server_port}", "admin_key": None, "site_name": "The Harbour Post"}
    site = Server(tmp_path_factory.mktemp("site"), "web", **settings).start()
    yield site
    site.stop()
    site.close()


@pytest.fixture
def page(site, new_page):
    page = new_page(base_url=site.url)
    page.goto("/")
    enter(page, "Edie", "Sign in")
    return page


def test_it_needs_no_key_and_stores_nothing(site, page):
    expect(page).to_have_title("For you · The Harbour Post")
    assert len(headlines(page)) == 23
    assert not site.data.exists()


def test_it_serves_the_private_feed_at_its_own_address(site, page):
    page.goto("/account")
    press(page, "Make my feed’s address")
    address = page.locator(".secrets code").inner_text()
    assert address.startswith(f"{site.url}/atom?token=")
    assert httpx.get(f"{address}&limit=3", trust_env=False).text.count("<entry>") == 3
    assert page.request.get("/atom").status == 401


def test_without_profile_a_reader_who_is_signed_in_reads_on(proxy, page):
    with proxy.without(*PROFILE):
        page.reload()
        lead, *rest = headlines(page)
        assert len(rest) == 22
        assert "does not know you yet" not in page.content()
        follow(page, lead)
        expect(page.get_by_role("heading", level=1)).to_have_text(lead)
        press(page.locator(".article"), "Save")
        expect(page.locator(".toast")).to_contain_text("Try again in a moment.")
        assert page.goto("/desk").status == 503

        follow(page, "Account")
        submit(page, "Sign out")
    page.goto("/")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_it_says_so_when_nothing_answers(site, proxy):
    with proxy.without("/"):
        reply = site.get("/sign-in")
    assert (reply.status_code, "answered 502. Try again in a moment." in reply.text) == (503, True)


def test_a_page_that_could_not_be_had_can_be_tried_again(proxy, page):
    with proxy.without("/"):
        assert page.goto("/latest").status == 503
    follow(page, "Try again")
    expect(page.get_by_role("heading", level=1)).to_have_text("Latest")
