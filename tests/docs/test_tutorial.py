"""Runs the tutorial's commands in one shell. A `json` block after a command is part of what that command prints."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.server import BROADSHEET, environment

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"^```sh\n(.*?)^```\n(?:\n```json\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def trimmed(found, like):
    """`found`, without the fields that `like` leaves out."""
    if isinstance(found, dict) and isinstance(like, dict):
        return {name: trimmed(found[name], like[name]) for name in like if name in found}
    if isinstance(found, list) and isinstance(like, list) and len(found) == len(like):
        return [trimmed(*pair) for pair in zip(found, like, strict=True)]
    return found


def test_the_tutorials_commands_give_what_it_says(server, tmp_path):
    steps = BLOCK.findall(TUTORIAL.read_text())
    script = "".join(f"{commands}printf '\\0'\n" for commands, _ in steps).replace("http://127.0.0.1:8000", server.url)
    variables = environment(admin_key=server.key) | {"no_proxy": "*"}
    variables["PATH"] = f"{BROADSHEET.parent}:{variables['PATH']}"
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], env=variables, cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr

    checked = [
        (json.loads(printed), json.loads(shown))
        for (_, shown), printed in zip(steps, run.stdout.split("\0"), strict=False)
        if shown
    ]
    assert len(checked) >= 8
    for printed, shown in checked:
        assert trimmed(printed, shown) == shown
