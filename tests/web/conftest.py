import pytest

from tests.support.server import Server, eventually
from tests.web.browsing import submit


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """`broadsheet serve --demo`. Tests leave its news as they found it."""
    server = Server(tmp_path_factory.mktemp("demo"), "--demo").start()
    try:
        eventually(lambda: "Broadsheet is serving" in server.log.read_text(), seconds=300)
        yield server
    finally:
        server.stop()
        server.close()


@pytest.fixture
def fan(demo, new_page):
    """The demo's front page, one click after arriving."""
    page = new_page(base_url=demo.url)
    page.goto("/")
    submit(page, "Read as the Sports fan")
    return page
