"""The two sizes of site that are timed, and filling a server with one through its API."""

import random
from dataclasses import dataclass
from itertools import count, islice

from more_itertools import chunked
from rich.progress import track

from benchmarks.speed.corpus import skewed_index
from services.common import clock
from services.common.contracts.readers import LIST_ID_DIGITS

# The number of readers whose lists are timed, and the reads of each. Each also has typed weights.
TIMED_READERS, READS_PER_TIMED_READER = 1_000, 100
# The id of the reader with the most events.
BUSIEST_READER = "devotee"


@dataclass(frozen=True)
class DatasetSize:
    articles: int
    readers: int
    events: int
    busiest_reader_events: int
    posts: int
    feeds: int


SIZES = {
    "usual": DatasetSize(
        articles=10_000, readers=10_000, events=500_000, busiest_reader_events=1_000, posts=10_000, feeds=200
    ),
    "tenfold": DatasetSize(
        articles=100_000, readers=100_000, events=5_000_000, busiest_reader_events=10_000, posts=100_000, feeds=2_000
    ),
}


def visit(rng, size, reader, at):
    """A list of nine articles, and a click on one of them."""
    shown = [skewed_index(rng, size.articles) for _ in range(9)]
    unique = f"{rng.getrandbits(4 * LIST_ID_DIGITS):0{LIST_ID_DIGITS}x}"
    same = {"reader": reader, "list_id": f"for-you.{unique}", "at": clock.iso(at)}
    kinds = [*(("shown", article) for article in shown), ("read", rng.choice(shown))]
    return [
        same | {"id": f"{unique[:12]}{place}", "article": str(article), "type": kind}
        for place, (kind, article) in enumerate(kinds)
    ]


def read(rng, size, reader):
    article = str(rng.randrange(size.articles))
    return {"id": f"{rng.getrandbits(64):x}", "reader": reader, "article": article, "type": "read"}


def history(size):
    """Two days of events, in the order in which they happened."""
    rng, began = random.Random(0), clock.now() - 2 * clock.DAY
    visits = (size.events - TIMED_READERS * READS_PER_TIMED_READER) // 10
    for number in range(visits):
        is_busiest = number % (10 * visits // size.busiest_reader_events) == 0
        reader = BUSIEST_READER if is_busiest else f"r{rng.randrange(size.readers)}"
        yield from visit(rng, size, reader, began + 2 * clock.DAY * number / visits)
    for number in range(TIMED_READERS):
        yield from (read(rng, size, f"r{number}") for _ in range(READS_PER_TIMED_READER))


def fill(server, size, corpus):
    def send(kind, items, total, batch):
        for some in track(chunked(islice(items, total), batch), f"Loading {kind}", total / batch, transient=True):
            server.write(f"/v1/{kind}", {kind: some})

    send("articles", map(corpus.article, count()), size.articles, 2_000)
    send("posts", corpus.posts("history", size.articles), size.posts, 5_000)
    send("events", history(size), size.events, 10_000)
    rng, categories = random.Random(0), [each["name"] for each in server.read("/v1/categories")["items"]]
    for number in range(TIMED_READERS):
        weights = {category: rng.randint(1, 100) for category in rng.sample(categories, 5)}
        server.write(f"/v1/readers/r{number}/profile", {"categories": weights}, method="PUT", wait=False)
