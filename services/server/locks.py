"""What a server must have to itself before it starts anything: its data folder and its port."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from services.common.errors import ConflictError, InvalidError


@contextmanager
def data_folder(path: Path) -> Iterator[None]:
    # The system drops this lock when its holder dies, so it is never stale.
    lock = FileLock(path / "server.lock", timeout=1)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ConflictError(f"Another Broadsheet is using {path}: stop it, or choose a folder with --data.") from None
    except OSError as error:
        raise InvalidError(f"Cannot keep data in {path} ({error.strerror}): choose a folder with --data.") from None
    try:
        yield
    finally:
        lock.release()


def port(host: str, number: int) -> socket.socket:
    """Holds the port, and refuses connections until `listen`."""
    held = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    # SO_REUSEADDR lets us bind while the last server's connections are still closing. We turn it off again until we
    # listen, or a second server could bind too.
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    try:
        held.bind((host, number))
    except OSError as error:
        held.close()
        if error.errno == errno.EADDRINUSE:
            raise ConflictError(
                f"Port {number} is already in use: stop what has it, or choose one with --port."
            ) from None
        raise InvalidError(f"Cannot listen on {host}:{number} ({error.strerror}): check --host and --port.") from None
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
    return held


def listen(held: socket.socket) -> None:
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    held.listen()
