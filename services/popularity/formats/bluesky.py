"""Bluesky's Jetstream events, in both versions, and the post views of its API."""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from services.common.contracts.fields import Time
from services.popularity.formats.shared import JsonObject, dig, platform_post
from services.popularity.models import Delivery, Post

POST = "app.bsky.feed.post"
KINDS = {POST: "post", "app.bsky.feed.repost": "repost", "app.bsky.feed.like": "like"}

_TIME: TypeAdapter[float] = TypeAdapter(Time)


def unwrapped(event: JsonObject) -> JsonObject:
    """Version 2 has the commit's fields flat inside a `payload`; this gives both versions that shape."""
    return {**event, **(event.get("payload") or {}), **(event.get("commit") or {})}


def read_event(event: JsonObject) -> Delivery:
    event = unwrapped(event)
    account = event.get("account") or event
    # An account that is only deactivated may come back.
    if account.get("active") is False and account.get("status") in ("deleted", "takendown"):
        return Delivery(deleted_authors=[event["did"]])
    if event.get("collection") not in KINDS:
        return Delivery()
    uri = f"at://{event['did']}/{event['collection']}/{event['rkey']}"
    if event["operation"] == "delete":
        return Delivery(deleted=[uri])
    seen_at = event["time_us"] / 1e6 if "time_us" in event else _time(event.get("time"))
    edited_at = seen_at if event["operation"] == "update" else None
    return Delivery(posts=[_post(uri, event["record"], seen_at=seen_at, edited_at=edited_at)])


def read_view(item: JsonObject) -> Delivery:
    """A post as the API shows it, bare or as an item of a feed. Its reposts are in its counts."""
    view = item.get("post") or item
    counts = {"reposts": view.get("repostCount") or 0, "likes": view.get("likeCount") or 0}
    posts = [_post(view["uri"], view["record"], seen_at=_time(view.get("indexedAt")), **counts)]
    quoted = dig(view, "embed", "record", "record") or dig(view, "embed", "record")
    if dig(quoted, "value", "$type") == POST:
        posts.insert(0, _post(quoted["uri"], quoted["value"], seen_at=_time(quoted.get("indexedAt"))))
    return Delivery(posts=posts)


def _post(uri: str, record: JsonObject, *, seen_at: float | None, **fields: Any) -> Post:
    _, _, did, collection, _ = uri.split("/")
    embed = record.get("embed")
    original = dig(record, "subject", "uri") or dig(embed, "record", "uri") or dig(embed, "record", "record", "uri")
    # The client writes `createdAt`, so it may be anything.
    times = [time for time in (_time(record.get("createdAt")), seen_at) if time is not None]
    return platform_post(
        id=uri,
        source="bluesky",
        author=did,
        kind=KINDS[collection],
        original=original,
        created_at=min(times, default=None),
        text=record.get("text") or "",
        links=_links(record),
        **fields,
    )


def _links(record: JsonObject) -> Iterator[object]:
    for facet in record.get("facets") or []:
        for feature in dig(facet, "features") or []:
            yield dig(feature, "uri") or dig(feature, "external", "uri")
    yield dig(record, "embed", "external", "uri")
    yield dig(record, "embed", "media", "external", "uri")
    # Not in the lexicon, but some clients send it.
    if isinstance(links := dig(record, "embed", "links"), list):
        yield from links


def _time(value: object) -> float | None:
    try:
        return _TIME.validate_python(value)
    except ValidationError:
        return None
