import subprocess
import sys

import pytest

SLOW = {"fastapi", "numpy", "psutil", "pydantic", "rich", "sqlalchemy"}


@pytest.mark.parametrize(("module", "slow"), [("main", SLOW | {"httpx"}), ("client", SLOW)])
def test_help_and_plain_commands_load_no_slow_library(module, slow):
    program = f"import sys, services.cli.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert f"services.cli.{module}" in loaded
    assert slow.isdisjoint(loaded)
