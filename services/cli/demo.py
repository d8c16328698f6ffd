"""Loads the fictional sample through the public API, and shows what it gives."""

import json
from pathlib import Path
from typing import Any

from services.cli.client import Client
from services.cli.output import print_list
from services.common import clock
from services.common.settings import Settings

SAMPLE = Path(__file__).parent / "sample"


def sample_readers() -> list[dict[str, Any]]:
    return list(json.loads((SAMPLE / "readers.json").read_text(encoding="utf-8"))["readers"])


def load_and_show(settings: Settings) -> None:
    client = Client()
    readers = sample_readers()
    loaded = settings.data / "sample-loaded"
    if not loaded.exists():
        print("Loading the sample…")
        _load(client, readers)
        loaded.touch()
    print("All the news in this demo is fictional, and was written by a language model.\n")
    for reader in readers[:2]:
        items = client.call("GET", "/v1/recommendations", reader=reader["id"], limit=6)["items"]
        print_list(f"For {reader['id']}", items)


def _load(client: Client, readers: list[dict[str, Any]]) -> None:
    client.call("POST", "/v1/articles", {"articles": dated("articles.jsonl", "published_at")}, wait=True)
    client.call("POST", "/v1/posts", {"posts": dated("posts.jsonl", "created_at")}, wait=True)
    for reader in readers:
        name = reader["id"]
        client.call("PUT", f"/v1/readers/{name}/profile", {"categories": reader["categories"]})
        reads = [{"id": f"{name}:{read}", "reader": name, "article": read, "type": "read"} for read in reader["read"]]
        client.call("POST", "/v1/events", {"events": reads}, wait=True)


def dated(name: str, field: str) -> list[dict[str, Any]]:
    """The rows of one of the sample's files, with times that are relative to now."""
    rows = map(json.loads, (SAMPLE / name).read_text(encoding="utf-8").splitlines())
    return [{field: clock.iso(clock.now() - row.pop("hours_ago") * clock.HOUR), **row} for row in rows]
