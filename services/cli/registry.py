"""A private note of each server that this user is running, which is how commands find its admin key and data."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
from platformdirs import user_state_path

from services.common.settings import Settings


@contextmanager
def registered(url: str, key: str, settings: Settings) -> Iterator[None]:
    note = _note(url)
    note.parent.mkdir(parents=True, exist_ok=True)
    database_url = settings.database_url.get_secret_value() if settings.database_url else None
    stores = {"data": str(settings.data), "database_url": database_url}
    write_private(note, json.dumps({"pid": os.getpid(), "host": urlsplit(url).hostname, "key": key, "stores": stores}))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def key_of(url: str) -> str | None:
    return server["key"] if (server := _running_at(url)) else None


def stores_of(url: str) -> dict[str, Any] | None:
    """The settings that say where that server keeps its data."""
    return server["stores"] if (server := _running_at(url)) else None


def _running_at(url: str) -> dict[str, Any] | None:
    if not _note(url).exists():
        return None
    server: dict[str, Any] = json.loads(_note(url).read_text())
    # Once that server is dead, whoever has its port now must not be sent its key.
    same = (is_local(url) or urlsplit(url).hostname == server["host"]) and psutil.pid_exists(server["pid"])
    return server if same else None


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)


def _note(url: str) -> Path:
    return user_state_path("broadsheet") / "servers" / f"{urlsplit(url).port or 80}.json"
