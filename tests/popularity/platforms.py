"""A loopback server that plays a social platform from a script, and invented posts in each platform's format."""

import asyncio
import json
import socket
import threading
from types import SimpleNamespace

from aiohttp import web


class FakePlatform:
    def __init__(self):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._scripts, self._requests = {}, []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._runner = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def answer(self, path, *answers):
        """One answer for each request in turn; the last is repeated."""
        self._scripts[path] = list(answers)

    def requests(self, path):
        return [request for request in self._requests if request.path == path]

    async def _start(self):
        runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        return runner

    async def _handle(self, request):
        body = await request.json() if request.can_read_body else None
        self._requests.append(
            SimpleNamespace(path=request.path, query=request.query, headers=request.headers, body=body)
        )
        script = self._scripts.get(request.path) or [reply({"error": "Not found"}, status=404)]
        return await (script.pop(0) if len(script) > 1 else script[0])(request)


def reply(body, *, status=200, headers=None):
    async def answer(_):
        return web.json_response(body, status=status, headers=headers)

    return answer


async def hang_up(request):
    request.transport.abort()
    return web.Response()


def lines(*items, then="stay"):
    """A streamed reply. It can then `stay` open, `close`, or `break` off."""

    async def answer(request):
        stream = web.StreamResponse()
        await stream.prepare(request)
        for item in items:
            await stream.write(f"{_text(item)}\r\n".encode())
        await _end(request, then)
        return stream

    return answer


def messages(*items, then="stay"):
    async def answer(request):
        websocket = web.WebSocketResponse()
        await websocket.prepare(request)
        for item in items:
            await websocket.send_str(_text(item))
        await (websocket.receive() if then == "stay" else _end(request, then))
        return websocket

    return answer


async def _end(request, how):
    if how == "stay":
        await asyncio.Event().wait()
    elif how == "break":
        await asyncio.sleep(0.2)
        request.transport.abort()


def _text(item):
    return item if isinstance(item, str) else json.dumps(item)


def tweet(number, text="Good morning", **fields):
    return {"id": str(number), "text": text, "author_id": "7", "created_at": "2026-03-01T09:30:00.000Z", **fields}


def commit(number, record=None, *, collection="post", operation="create", did="did:plc:kim"):
    record = {"text": f"Post {number}", "createdAt": "2026-03-01T09:30:00Z"} if record is None else record
    change = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": str(number)}
    change |= {} if operation == "delete" else {"record": record}
    return {"did": did, "time_us": 1_780_000_000_000_000 + number, "kind": "commit", "commit": change}


def at_uri(number, collection="post"):
    return f"at://did:plc:kim/app.bsky.feed.{collection}/{number}"


def status(number, content="<p>Good morning</p>", **fields):
    account = {"uri": "https://toots.example/users/kim", "url": "https://toots.example/@kim"}
    uri = f"https://toots.example/users/kim/statuses/{number}"
    return {"id": str(number), "uri": uri, "account": account, "content": content, "visibility": "public", **fields}
