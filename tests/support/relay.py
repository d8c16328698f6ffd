"""A TCP proxy in front of one of the tests' own servers, so that a test can cut or freeze the connection."""

import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import httpx


class _RelayHandler(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as far:
            ends = {self.request: far, far: self.request}
            while self.server.state != "cut":
                if self.server.state == "frozen":
                    time.sleep(0.05)
                    continue
                for end in select.select(list(ends), [], [], 0.05)[0]:
                    if not (data := end.recv(65536)):
                        return
                    if self.server.state == "open":
                        ends[end].sendall(data)


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        url = httpx.URL(url)
        self.target = url.host, url.port
        self.url = str(url.copy_with(host="127.0.0.1", port=self.server_address[1]))
        self.state = "open"

    def __enter__(self):
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_):
        self.state = "cut"
        self.shutdown()
        self.server_close()

    @contextmanager
    def made(self, state):
        self.state = state
        try:
            yield
        finally:
            # What was sent down a frozen line is lost, so its connections must end.
            self.state = "cut"
            time.sleep(0.2)
            self.state = "open"
