"""A feed and a Jetstream that count their callers. Run as a script, so that it can be a container: PORT [HOST]."""

import asyncio
import sys
from datetime import datetime

from aiohttp import web

FEED = """<rss version="2.0"><channel><title>Harbour</title><item><title>Ferry timetable changes for winter</title>
<link>https://harbour.example/ferry</link></item></channel></rss>"""
# A real Jetstream repeats some events after a reconnection.
REPEATED = 5

records = {}
seen = {"polls": 0, "connections": 0, "listening": 0, "most_listening": 0}


async def feed(_):
    seen["polls"] += 1
    return web.Response(text=FEED, content_type="application/rss+xml")


async def publish(request):
    """Takes {key: record}; the post's id will be at://did:plc:KEY/app.bsky.feed.post/KEY."""
    records.update(await request.json())
    return web.json_response({})


async def subscribe(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    seen["connections"] += 1
    seen["listening"] += 1
    seen["most_listening"] = max(seen["most_listening"], seen["listening"])
    sending = asyncio.create_task(send(socket, max(int(request.query.get("cursor", 0)) % 10**6 - REPEATED, 0)))
    try:
        await socket.receive()
    finally:
        seen["listening"] -= 1
        sending.cancel()
    return socket


async def send(socket, sent):
    while not socket.closed:
        for key, record in list(records.items())[sent:]:
            sent += 1
            commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": key, "record": record}
            # The microseconds count the posts, which makes them the cursor.
            time_us = int(datetime.fromisoformat(record["createdAt"]).timestamp()) * 10**6 + sent
            await socket.send_json({"did": f"did:plc:{key}", "time_us": time_us, "kind": "commit", "commit": commit})
        await asyncio.sleep(0.2)


async def report(_):
    return web.json_response(seen)


if __name__ == "__main__":
    app = web.Application()
    app.add_routes(
        [web.get("/feed", feed), web.get("/subscribe", subscribe), web.post("/posts", publish), web.get("/", report)]
    )
    web.run_app(app, port=int(sys.argv[1]), host=sys.argv[2] if sys.argv[2:] else "127.0.0.1", print=None)
