"""The two sizes of site that are timed, and filling a server with one through its API."""

import random
from dataclasses import dataclass
from itertools import count, islice

from more_itertools import chunked
from rich.progress import track

from benchmarks.speed.corpus import favourite
from services.common import clock
from services.common.contracts.readers import LIST_ID_DIGITS

# Those whose lists are timed. Each has typed weights and this many reads.
REGULARS, REGULARS_READS = 1_000, 100
DEVOTEE = "devotee"


@dataclass(frozen=True)
class Size:
    articles: int
    readers: int
    events: int
    devotees_events: int
    posts: int
    feeds: int


SIZES = {
    "usual": Size(articles=10_000, readers=10_000, events=500_000, devotees_events=1_000, posts=10_000, feeds=200),
    "tenfold": Size(
        articles=100_000, readers=100_000, events=5_000_000, devotees_events=10_000, posts=100_000, feeds=2_000
    ),
}


def visit(draw, size, reader, at):
    """A box of nine cards, and a click on one of them."""
    shown = [favourite(draw, size.articles) for _ in range(9)]
    unique = f"{draw.getrandbits(4 * LIST_ID_DIGITS):0{LIST_ID_DIGITS}x}"
    same = {"reader": reader, "list_id": f"for-you.{unique}", "at": clock.iso(at)}
    kinds = [*(("shown", article) for article in shown), ("read", draw.choice(shown))]
    return [
        same | {"id": f"{unique[:12]}{place}", "article": str(article), "type": kind}
        for place, (kind, article) in enumerate(kinds)
    ]


def read(draw, size, reader):
    article = str(draw.randrange(size.articles))
    return {"id": f"{draw.getrandbits(64):x}", "reader": reader, "article": article, "type": "read"}


def history(size):
    """Two days of events, in the order in which they happened."""
    draw, began = random.Random(0), clock.now() - 2 * clock.DAY
    visits = (size.events - REGULARS * REGULARS_READS) // 10
    for number in range(visits):
        is_devotees = number % (10 * visits // size.devotees_events) == 0
        reader = DEVOTEE if is_devotees else f"r{draw.randrange(size.readers)}"
        yield from visit(draw, size, reader, began + 2 * clock.DAY * number / visits)
    for regular in range(REGULARS):
        yield from (read(draw, size, f"r{regular}") for _ in range(REGULARS_READS))


def fill(server, size, corpus):
    def send(kind, items, total, batch):
        for some in track(chunked(islice(items, total), batch), f"Loading {kind}", total / batch, transient=True):
            server.write(f"/v1/{kind}", {kind: some})

    send("articles", map(corpus.article, count()), size.articles, 2_000)
    send("posts", corpus.posts("history", size.articles), size.posts, 5_000)
    send("events", history(size), size.events, 10_000)
    draw, categories = random.Random(0), [each["name"] for each in server.read("/v1/categories")["items"]]
    for regular in range(REGULARS):
        weights = {category: draw.randint(1, 100) for category in draw.sample(categories, 5)}
        server.write(f"/v1/readers/r{regular}/profile", {"categories": weights}, method="PUT", wait=False)
