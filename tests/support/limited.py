"""Runs code in a child process that has a cap on memory and on CPU time."""

import os
import subprocess
import sys

_LIMITS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)
"""


def printed_under_limits(code):
    # Each thread that numpy starts would take its stack out of the cap.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", _LIMITS + code], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.strip()
