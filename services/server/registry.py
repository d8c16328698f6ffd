"""A private file for each server that this user is running, where commands find its keys and its data folder."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from platformdirs import user_state_path

from services.server.keys import write_private


class ServerRecord(NamedTuple):
    url: str
    admin_key: str
    signing_key: str
    data: str
    database_url: str | None


@contextmanager
def registered(record: ServerRecord) -> Iterator[None]:
    path = _path(record.url)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, json.dumps(record._asdict()))
    with path.open() as held:
        # The system drops this lock however we die.
        fcntl.flock(held, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running_at(url: str) -> ServerRecord | None:
    with suppress(FileNotFoundError, PermissionError), _path(url).open() as file:
        try:
            # filelock's FileLock cannot be shared, and two commands must not take each other's lock for a server's.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            # The lock shows that the server is alive. Otherwise its key could go to whatever has its port now.
            return ServerRecord(**json.load(file))
    return None


def _path(url: str) -> Path:
    address = urlsplit(url)
    # Only these two mean localhost, since 127.0.0.2 can be another server on the same port.
    host = "localhost" if address.hostname in ("127.0.0.1", "::1") else address.hostname
    return user_state_path("broadsheet") / "servers" / f"{host}-{address.port or 80}.json"
