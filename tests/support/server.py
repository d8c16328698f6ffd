"""A real `broadsheet serve`, driven as its users drive it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

from services.server.embedded_solr.process import free_port

BROADSHEET = Path(sys.executable).with_name("broadsheet")
ADMIN_KEY = "key-for-tests"


def environment(**settings):
    """This process's, with only the given Broadsheet settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("BROADSHEET_")}
    settings = {"cache": os.environ.get("BROADSHEET_CACHE")} | settings
    ours = {f"BROADSHEET_{name.upper()}": str(value) for name, value in settings.items() if value is not None}
    return inherited | ours | {"COLUMNS": "200"}


def broadsheet(*arguments, **settings):
    command = [BROADSHEET, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=300)


def eventually(probe, *, seconds=60):
    """The first true thing that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"still {found!r} after {seconds} s"
        time.sleep(0.05)
    return found


def all_ended(processes):
    return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes)


class Api(httpx.Client):
    """An HTTP client that has the admin key."""

    def __init__(self, url, key=ADMIN_KEY):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=300, trust_env=False)
        self.url = url
        self.key = key

    def read(self, path, **query):
        return _body(self.get(path, params=query))

    def write(self, path, body=None, *, method="POST", **query):
        """Returns once the write shows in every read."""
        return _body(self.request(method, path, json=body, params={"wait": True, **query}))

    def cli(self, *arguments):
        return broadsheet(*arguments, url=self.url, admin_key=self.key)

    def is_ready(self):
        try:
            return self.get("/health/ready").is_success
        except httpx.TransportError:
            return False

    def add_articles(self, *articles):
        """Each needs only an id."""
        whole = [
            {"title": f"Article {each['id']}", "url": f"https://news.example/{each['id']}"} | each for each in articles
        ]
        return self.write("/v1/articles", {"articles": whole})

    def add_posts(self, *posts):
        """Each is a post, or just its text."""
        whole = [{"id": os.urandom(8).hex(), "text": post} if isinstance(post, str) else post for post in posts]
        return self.write("/v1/posts", {"posts": whole})

    def set_profile(self, reader, categories):
        return self.write(f"/v1/readers/{reader}/profile", {"categories": categories}, method="PUT")

    def add_reads(self, reader, *articles):
        events = [{"id": f"read {each}", "reader": reader, "article": each, "type": "read"} for each in articles]
        return self.write("/v1/events", {"events": events})

    def recommend(self, **query):
        return self.read("/v1/recommendations", **query)["items"]

    def listed(self, **query):
        return [item["id"] for item in self.recommend(**query)]

    def place(self, name, /, **settings):
        return self.write(f"/v1/placements/{name}", settings, method="PUT")

    def rule(self, action, target, **fields):
        return self.write("/v1/rules", {"action": action, "target": target, **fields})


class Server(Api):
    def __init__(self, folder, *arguments, **settings):
        self.port = free_port()
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.settings = {"admin_key": ADMIN_KEY, "signing_key": "signing-key-for-tests"} | settings
        self.arguments = arguments
        self.process = None
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(f"http://127.0.0.1:{self.port}", self.settings["admin_key"])

    def start(self, *, worker=True):
        """With no worker, the server contacts nothing, whatever addresses it is given."""
        program = [BROADSHEET] if worker else [sys.executable, Path(__file__).with_name("workerless.py")]
        command = [*program, "serve", *self.arguments, "--port", str(self.port), "--data", self.data]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, env=environment(**self.settings), stdout=log, stderr=log)
        try:
            # The first start on a machine downloads Solr.
            eventually(lambda: self.process.poll() is not None or self.is_ready(), seconds=600)
        except BaseException:
            self.stop()
            raise
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


def _body(reply):
    assert reply.is_success, f"{reply.status_code} {reply.text}"
    return reply.json() if reply.content else None
