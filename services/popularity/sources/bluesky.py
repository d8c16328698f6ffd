"""Bluesky's Jetstream, in both versions."""

import json
import logging
from contextlib import suppress
from datetime import datetime
from functools import partial
from urllib.parse import urlencode, urlsplit

from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from services.popularity.formats.bluesky import KINDS, read_event, unwrapped
from services.popularity.formats.shared import MALFORMED, JsonObject, dig
from services.popularity.models import Delivery
from services.popularity.sources.errors import http_error
from services.popularity.sources.sink import PostSink

# At debug level it logs every post, which would outlive the post's deletion.
logging.getLogger("websockets.client").setLevel(logging.INFO)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """None is followed, since it could lead into the operator's own network."""
        return exc


async def subscribe(sink: PostSink) -> None:
    try:
        # A message over the limit would end the connection, and be replayed on the next.
        async with _Connect(_address(sink), max_size=2**24, close_timeout=1) as socket:
            sink.running()
            async for message in socket:
                cursor = dict(sink.cursor)
                delivery = sink.read(partial(_read, message, sink.settings.languages, cursor))
                await sink.put(delivery, cursor=cursor)
    except InvalidStatus as error:
        reply = error.response
        body = bytes(reply.body).decode(errors="replace")
        if "CursorTooOld" in body:
            # Asked by time instead, it starts from the oldest event that it has.
            sink.cursor = {"time_us": sink.cursor.get("time_us")} if sink.cursor.get("seq") else {}
        raise http_error("Jetstream", reply.status_code, reply.headers, body) from None


def _address(sink: PostSink) -> str:
    url = str(sink.settings.url)
    second_version = "/xrpc/" in url
    query = [("collections" if second_version else "wantedCollections", collection) for collection in KINDS]
    if position := (second_version and sink.cursor.get("seq")) or sink.cursor.get("time_us"):
        query.append(("cursor", position))
    return f"{url}{'' if urlsplit(url).path else '/subscribe'}?{urlencode(query)}"


def _read(message: str | bytes, languages: list[str] | None, cursor: JsonObject) -> Delivery:
    """Moves `cursor` on to this event."""
    event = unwrapped(json.loads(message))
    if "time_us" in event:
        cursor["time_us"] = int(event["time_us"])
    elif "seq" in event:
        cursor["seq"] = int(event["seq"])
        with suppress(*MALFORMED):
            cursor["time_us"] = int(datetime.fromisoformat(event["time"]).timestamp() * 1e6)
    declared = {tag.partition("-")[0].lower() for tag in dig(event, "record", "langs") or ()}
    return Delivery() if languages and declared and declared.isdisjoint(languages) else read_event(event)
