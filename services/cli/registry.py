"""A private note of each server that this user is running, which is how commands find its admin key."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from platformdirs import user_state_path


@contextmanager
def registered(url: str, key: str) -> Iterator[None]:
    note = _note(url)
    note.parent.mkdir(parents=True, exist_ok=True)
    write_private(note, json.dumps({"pid": os.getpid(), "host": urlsplit(url).hostname, "key": key}))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def key_of(url: str) -> str | None:
    if not _note(url).exists():
        return None
    server = json.loads(_note(url).read_text())
    # Once that server is dead, whoever has its port now must not be sent its key.
    same = (is_local(url) or urlsplit(url).hostname == server["host"]) and psutil.pid_exists(server["pid"])
    return server["key"] if same else None


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)


def _note(url: str) -> Path:
    return user_state_path("broadsheet") / "servers" / f"{urlsplit(url).port or 80}.json"
