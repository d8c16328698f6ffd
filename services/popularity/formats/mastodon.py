"""Mastodon's statuses, streaming events and trending links."""

import json

import lxml.html

from services.common import clock
from services.common.text.hashing import hash64
from services.popularity.formats.shared import JsonObject, dig, platform_post
from services.popularity.models import Delivery, Post

_STATUS_EVENTS = ("update", "status.update")
# The parser's time can grow with the square of the length, and only the start of a text is matched.
_MAX_HTML = 50_000


def read_status(status: JsonObject, *, server: str = "") -> Delivery:
    """`server` is where the status was read. Its `id` means something only there, and a deletion gives nothing else."""
    if status.get("visibility") in ("private", "direct"):
        return Delivery()
    if not (boosted := status.get("reblog")):
        # Timelines leave boosts out, so they are known only from this count.
        return Delivery(posts=[_post(status, server, reposts=status.get("reblogs_count") or 0)])
    original = _post(boosted, server, reposts=0)
    own = _post(status, server, reposts=0).model_dump(include={"id", "alias", "author", "created_at"})
    boost = original.model_copy(update=own | {"kind": "repost", "original": original.id, "likes": 0, "edited_at": None})
    return Delivery(posts=[original, boost])


def read_event(event: JsonObject, *, server: str = "") -> Delivery:
    if event["event"] == "delete":
        return Delivery(deleted=[_alias(server, event["payload"])])
    if event["event"] not in _STATUS_EVENTS:
        return Delivery()
    payload = event["payload"]
    return read_status(json.loads(payload) if isinstance(payload, str) else payload, server=server)


def read_trend(link: JsonObject, *, server: str = "", read_at: float | None = None) -> Delivery:
    """Each day of a trending link is one post, reposted by the other accounts that shared the link that day."""
    days = [
        platform_post(
            id=f"mastodon-trend:{hash64(server + link['url']):x}:{day['day']}",
            source="mastodon",
            # The middle of the day, or its arrival if that is earlier.
            created_at=float(day["day"]) + 12 * clock.HOUR,
            edited_at=read_at,
            text="",
            links=[link["url"]],
            reposts=int(day["accounts"]) - 1,
        )
        for day in link["history"]
        if int(day["accounts"]) > 0
    ]
    return Delivery(posts=days)


def _post(status: JsonObject, server: str, *, reposts: int) -> Post:
    # As a document, since lxml's parser of fragments fails on content that looks like one.
    content = lxml.html.document_fromstring("<html><body>" + (status.get("content") or "")[:_MAX_HTML])
    for element in content.iter("p", "br", "li"):
        element.tail = "\n" + (element.tail or "")
    links = [
        anchor.get("href")
        for anchor in content.iter("a")
        if not anchor.text_content().startswith(("@", "#")) and "mention" not in anchor.classes
    ]
    account = status["account"]
    return platform_post(
        id=status["uri"],
        alias=_alias(server, status["id"]),
        source="mastodon",
        author=account.get("uri") or account["url"],
        original=dig(status, "quote", "quoted_status", "uri"),
        created_at=status.get("created_at"),
        edited_at=status.get("edited_at"),
        text=f"{status.get('spoiler_text') or ''}\n{content.text_content()}".strip(),
        links=[*links, dig(status, "card", "url")],
        reposts=reposts,
        likes=status.get("favourites_count") or 0,
    )


def _alias(server: str, local_id: object) -> str:
    return f"mastodon:{server}:{local_id}"
