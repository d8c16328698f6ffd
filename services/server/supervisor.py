"""A process that is restarted when it dies, and never outlives us."""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import psutil

from services.common.jobs.processes import Command, ProcessGroup

log = logging.getLogger(__name__)

# A lower priority than the API's, so that an import does not hold up readers.
_NICENESS = 6
_STOP_SECONDS = 15


class SupervisedProcess:
    def __init__(
        self,
        name: str,
        command: Command,
        *,
        folder: Path,
        env: Mapping[str, str] | None = None,
        output: IO[bytes] | None = None,
    ) -> None:
        self.exit_count = 0
        self._name = name
        self._command = command
        self._pid_file = folder / f"{name}.pid"
        self._folder_inode = str(folder.stat().st_ino)
        self._env = {**os.environ, **(env or {})}
        self._output = output
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._keep_running, name=name, daemon=True)

    def __enter__(self) -> Self:
        # The process of a server that was killed may still be stopping, and holding locks.
        self._stop_process()
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        while self._watcher.is_alive():
            self._stop_process()
            self._watcher.join(0.1)

    def _keep_running(self) -> None:
        while True:
            with (
                ProcessGroup(niceness=_NICENESS, stop_signal=signal.SIGTERM) as group,
                group.start(
                    self._command, stdin=subprocess.DEVNULL, stdout=self._output, stderr=self._output, env=self._env
                ) as process,
            ):
                with suppress(psutil.Error, OSError):
                    started = psutil.Process(process.pid).create_time()
                    self._pid_file.write_text(f"{process.pid} {started} {self._folder_inode}")
                process.wait()
            self.exit_count += 1
            if self._stopping.wait(1):
                return
            log.warning("The %s process ended with status %s; starting it again.", self._name, process.returncode)

    def _stop_process(self) -> None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            pid, started, folder = self._pid_file.read_text().split()
            process = psutil.Process(int(pid))
            # The pid may not be ours. After a reboot it is another program's, and in a copy of the data folder it is
            # the original server's child.
            if abs(process.create_time() - float(started)) < 2 and folder == self._folder_inode:
                process.terminate()
                if not _wait_for_exit(process):
                    process.kill()
                    _wait_for_exit(process)
        self._pid_file.unlink(missing_ok=True)


def _wait_for_exit(process: psutil.Process) -> bool:
    # Not `wait`: in a container with no init, an orphan stays a zombie for ever.
    for _ in range(_STOP_SECONDS * 20):
        if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.05)
    return False
