"""Queues an article's web page for fetching when its feed gave only a teaser. `feeds.full_text` reads the queue."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from sqlalchemy import Connection

from services.common.db.database import upsert
from services.ingest.articles.store import RowDict
from services.ingest.tables import pages

TEASER_LENGTH = 1200


def is_teaser(body: str) -> bool:
    return len(body) < TEASER_LENGTH or body[-20:].lower().rstrip("]»→ ").endswith(("…", "...", "read more"))


def queue(connection: Connection, feed: str, rows: Iterable[RowDict]) -> None:
    wanted = [
        # A negative time is due at once, and puts the newest first.
        {"article": row["id"], "feed": feed, "host": urlsplit(row["url"]).netloc, "due_at": -abs(row["published_at"])}
        for row in rows
        if row["from_feed"] and is_teaser(row["body"])
    ]
    upsert(connection, pages, wanted)
