"""How long the site's pages take at 10,000 live articles, API calls and rendering included.

    python -m benchmarks.pages ARTICLES.jsonl POSTS.jsonl [--keep FOLDER]

The data is that of benchmarks/serving.py. The reader opens an article before each round, so no list is reused.
"""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx
import numpy as np

from benchmarks.serving import family, fill, parse_arguments
from tests.support.callers import PASSWORD
from tests.support.server import Server, eventually

ROUNDS, WARM_UP = 40, 5
PAGES = "/ /section?name=Business /talked-about /latest /blend /search?q=bank /feeds /history /interests /rate /desk"


def measure(server):
    server.put("/v1/accounts/timer", json={"password": PASSWORD, "role": "editor", "reader": "r0"})
    token = server.write("/v1/sessions", {"username": "timer", "password": PASSWORD})["token"]
    times = defaultdict(list)
    with httpx.Client(base_url=server.url, cookies={f"broadsheet_session_{server.port}": token}) as browser:
        for number in range(WARM_UP + ROUNDS):
            for path in (f"/article?id={number}", *PAGES.split()):
                started = time.perf_counter()
                browser.get(path).raise_for_status()
                times[path.partition("?")[0]].append(1000 * (time.perf_counter() - started))
    for path, its in times.items():
        median, slow = np.percentile(its[WARM_UP:], [50, 95])
        print(f"{path:14} median {median:5.1f} ms   p95 {slow:5.1f} ms   first {its[0]:4.0f} ms")


def main():
    arguments = parse_arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(arguments.keep or Path(scratch), matching="plain", reader_requests_per_minute=100_000)
        is_new = not server.data.exists()
        server.start()
        try:
            if is_new:
                fill(server, arguments)
            # The similarity tree is built in the background after a start.
            eventually(lambda: family(server)[0].cpu_percent(1) < 15)
            measure(server)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
