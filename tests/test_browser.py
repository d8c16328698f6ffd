import socket

import pytest
from playwright.sync_api import Error


def test_the_test_browser_reaches_no_other_host(page):
    with socket.create_server(("127.0.0.1", 0)) as listening, pytest.raises(Error, match="ERR_NAME_NOT_RESOLVED"):
        # Left to itself, Chromium takes any name under localhost for this machine.
        page.goto(f"http://elsewhere.localhost:{listening.getsockname()[1]}/", timeout=5000)
