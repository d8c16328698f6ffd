import os
import signal
import subprocess
import sys

import psutil

from services.common.jobs.processes import ProcessGroup
from tests.support.server import all_ended, eventually

# It blocks SIGTERM, as the worker does.
PARENT = """
import signal
from services.common.jobs.processes import ProcessGroup
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
with ProcessGroup() as group:
    print(group.start(["sleep", "600"]).pid, flush=True)
    signal.pause()
"""


def test_a_child_takes_input_and_runs_at_a_lower_priority():
    program = "import os; print(input(), os.nice(0))"
    with ProcessGroup(niceness=3) as group:
        done = group.run([sys.executable, "-c", program], input="hello", capture_output=True, text=True)
    assert done.stdout == f"hello {min(os.nice(0) + 3, 19)}\n"


def test_a_child_gets_the_stop_signal_when_the_block_ends():
    with ProcessGroup(stop_signal=signal.SIGTERM) as group:
        child = group.start(["sleep", "600"])
    assert child.wait(60) == -signal.SIGTERM


def test_a_child_ends_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        assert not all_ended([child])
        parent.kill()
    eventually(lambda: all_ended([child]))
