import subprocess
import sys

import pytest

from tests.support.publisher import Publisher
from tests.support.server import broadsheet

SLOW = {"fastapi", "numpy", "psutil", "pydantic", "rich", "sqlalchemy"}


@pytest.mark.parametrize(("module", "slow"), [("main", SLOW | {"httpx"}), ("client", SLOW)])
def test_help_and_plain_commands_load_no_slow_library(module, slow):
    program = f"import sys, services.cli.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert f"services.cli.{module}" in loaded
    assert slow.isdisjoint(loaded)


def test_a_server_that_is_not_broadsheet_is_named():
    with Publisher() as site:
        site.serve("/v1/feeds", b"<html>Welcome</html>", content_type="text/html")
        done = broadsheet("feeds", "list", url=site.url)
    assert done.stderr == f"What answers at {site.url} is not Broadsheet's API: check BROADSHEET_URL.\n"
