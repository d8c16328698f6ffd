"""A modest load that records every write the server acknowledges."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from services.common import clock

# Every post and event has this time, so that nothing decays and sums can be compared exactly.
FIXED_TIME = clock.iso(int(clock.now()) - 60)
MAX_SECONDS = 900
_SUBJECTS = 12


class RecordedLoad:
    """One round of writes, about articles and readers that no other round touches."""

    def __init__(self, deployment, name):
        self.deployment, self.name = deployment, name
        self.acknowledged = []
        self.counts = Counter()
        self._random = random.Random(name)
        self._stop = threading.Event()
        self._subjects = [self._article(f"subject-{number}") for number in range(_SUBJECTS)]
        deployment.api.write("/v1/articles", {"articles": self._subjects})
        self.acknowledged += [("article", article) for article in self._subjects]

    @contextmanager
    def active(self):
        """Each second: 2 articles, 10 posts by API, 2 by stream, 10 events, a profile and 5 lists."""
        steps = {self._articles: 0.5, self._posts: 0.5, self._stream: 0.5, self._events: 0.5}
        steps |= {self._profile: 1, self._list: 0.2}
        with ThreadPoolExecutor(len(steps)) as pool:
            futures = [pool.submit(self._repeat, step, pause) for step, pause in steps.items()]
            try:
                yield
            finally:
                self._stop.set()
        for each in futures:
            each.result()

    def send(self, kind, item):
        """As a careful client does: again and again, until it is acknowledged."""
        method, path, body = _request(kind, item)
        client = self.deployment.outside if kind == "streamed" else self.deployment.api
        deadline = time.monotonic() + MAX_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                reply = client.request(method, path, json=body, timeout=30)
                if reply.is_success or (method == "DELETE" and reply.status_code == 404):
                    return
                assert reply.status_code == 503, f"{method} {path}: {reply.status_code} {reply.text}"
            self.counts["refused"] += 1
            time.sleep(0.5)
        raise TimeoutError(f"{method} {path} was never acknowledged")

    def _write(self, kind, item):
        self.send(kind, item)
        self.acknowledged.append((kind, item))
        # As when the acknowledgement is lost on its way back.
        if self._random.random() < 0.2:
            self.send(kind, item)

    def _repeat(self, step, pause):
        for number in range(int(MAX_SECONDS / pause)):
            step(number)
            if self._stop.wait(pause):
                return

    def _words(self, count):
        def word():
            return "".join(self._random.choice("bdfgklmnprtvz") + self._random.choice("aiou") for _ in range(4)) + "k"

        return " ".join(word() for _ in range(count))

    def _article(self, name):
        key = f"{self.name}-{name}"
        kept = {"id": key, "url": f"https://news.example/{key}", "tags": [key], "categories": {"Sports": 1}}
        return kept | {"title": self._words(6), "published_at": FIXED_TIME}

    def _post(self, key):
        subject = self._random.choice(self._subjects)
        text = f"{subject['title']} {self._words(1)}"
        return {"id": key, "author": key, "text": text, "created_at": FIXED_TIME, "subject": subject["id"]}

    def _articles(self, number):
        self._write("article", article := self._article(number))
        if number % 5 == 4:
            self._write("withdrawal", article["id"])

    def _posts(self, number):
        self._write("posts", [self._post(f"{self.name}-{number}-{each}") for each in range(5)])

    def _stream(self, number):
        self._write("streamed", self._post(f"{self.name}-{number}"))

    def _events(self, number):
        subjects = self._random.sample(self._subjects, 5)
        read = {"reader": f"{self.name}-{number}", "type": "read", "at": FIXED_TIME}
        self._write("events", [read | {"id": each["id"], "article": each["id"]} for each in subjects])

    def _profile(self, number):
        self._write("profile", (f"{self.name}-typed-{number}", self._random.randint(1, 99)))

    def _list(self, number):
        query = {"reader": f"{self.name}-typed-0", "strategy": ("hybrid", "personal", "learned")[number % 3]}
        try:
            reply = self.deployment.api.get("/v1/recommendations", params=query, timeout=30)
            self.counts["lists" if reply.is_success and reply.json()["items"] else "failed lists"] += 1
        except httpx.TransportError:
            self.counts["failed lists"] += 1


def _request(kind, item):
    match kind:
        case "article":
            return "POST", "/v1/articles", {"articles": [item]}
        case "withdrawal":
            return "DELETE", f"/v1/articles/{item}", None
        case "streamed":
            return "POST", "/posts", {item["id"]: {"text": item["text"], "createdAt": FIXED_TIME}}
        case "profile":
            return "PUT", f"/v1/readers/{item[0]}/profile", {"categories": {"Sports": item[1], "Health": 100 - item[1]}}
    # A post's `subject` is for the audit.
    return "POST", f"/v1/{kind}", {kind: [{name: each[name] for name in each if name != "subject"} for each in item]}
