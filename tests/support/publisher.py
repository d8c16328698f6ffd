"""A news site on loopback, and the feeds that it serves."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape


def item(title=None, link=None, **elements):
    """An RSS item. `dc_creator` stands for `dc:creator`."""
    given = {"title": title, "link": link} | elements
    tags = ((name.replace("_", ":"), value) for name, value in given.items() if value is not None)
    return "<item>" + "".join(f"<{name}>{escape(value)}</{name}>" for name, value in tags) + "</item>"


def rss(*items, title="The Harbour Post", link="https://post.example/", extra=""):
    return (
        '<?xml version="1.0" encoding="utf-8"?><rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"'
        ' xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/"'
        ' xmlns:atom="http://www.w3.org/2005/Atom">'
        f"<channel><title>{title}</title><link>{link}</link>{extra}{''.join(items)}</channel></rss>"
    ).encode()


class Publisher(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *, poll_seconds=0.02):
        super().__init__(("127.0.0.1", 0), _Handler)
        self._poll_seconds = poll_seconds
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(self._poll_seconds,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def serve(self, path, body=b"", status=200, **headers):
        """Returns the address. With an `etag`, a request that has it gets a 304."""

        def answer(request):
            unchanged = "etag" in headers and request.headers["If-None-Match"] == headers["etag"]
            request.send_response(304 if unchanged else status)
            for name, value in headers.items():
                request.send_header(name.replace("_", "-"), value)
            request.end_headers()
            request.wfile.write(b"" if unchanged else body)

        self.routes[path] = answer
        return self.url + path

    def drip(self, path):
        """An answer that never ends, and is never silent for long."""

        def answer(request):
            request.send_response(200)
            request.end_headers()
            while not self.closing.wait(0.1):
                request.wfile.write(b" ")

        self.routes[path] = answer
        return self.url + path

    def asked(self, path):
        """The headers of each request for it."""
        return [headers for asked, headers in self.requests if asked == path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        with suppress(ConnectionError):
            self.server.routes.get(self.path, lambda request: request.send_error(404))(self)

    do_CONNECT = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
