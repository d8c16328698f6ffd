"""Child processes that never outlive this one, even when it gets `kill -9`."""

import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

Command = Sequence[str | Path]


class ProcessGroup:
    """What is started in it gets `stop_signal` when the `with` block ends, or when this process dies.

    The group's leader is a shell that waits for its standard input to close, and then signals the group. We hold the
    other end of that pipe, and the system closes it however we die.

    A child inherits the signals that we block, and the worker blocks SIGTERM. That is why the default is SIGKILL.
    """

    def __init__(self, *, niceness: int = 0, stop_signal: signal.Signals = signal.SIGKILL) -> None:
        self._nice = ["nice", "-n", str(niceness)]
        self._stop_signal = stop_signal

    def __enter__(self) -> Self:
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read -r _; kill -{self._stop_signal.value} 0"],
            stdin=subprocess.PIPE,
            # A new group does not get the terminal's Ctrl-C, so we can stop things in order. A new session would do
            # that too, but Linux ignores `nice` between sessions.
            process_group=0,
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.communicate()

    def start(self, command: Command, **options: Any) -> subprocess.Popen[Any]:
        """`subprocess.Popen`, in this group."""
        return subprocess.Popen([*self._nice, *command], process_group=self._watchdog.pid, **options)

    def run(self, command: Command, **options: Any) -> subprocess.CompletedProcess[Any]:
        """`subprocess.run`, in this group."""
        return subprocess.run([*self._nice, *command], process_group=self._watchdog.pid, **options)
