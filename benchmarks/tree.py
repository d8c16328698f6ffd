"""The similarity tree's depth and insert time: python benchmarks/tree.py ARTICLES.jsonl

Each line needs a `title`, a `summary` and a `category`. The articles arrive sorted by category. Past the file's
own, more are made by joining one article's title to half of another's summary from the same category.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from services.ranking.catalog.catalog import Card, Catalog
from services.ranking.tree.similarity_tree import SimilarityTree

TIMED = 200


def cards_from(path: Path) -> Iterator[Card]:
    rows = sorted(map(json.loads, path.read_text(encoding="utf-8").splitlines()), key=lambda row: row["category"])
    for number in count():
        row = rows[number % len(rows)]
        summary = row["summary"]
        if number >= len(rows):
            words = rows[(number + random.randrange(1, 50)) % len(rows)]["summary"].split()
            summary = " ".join(random.sample(words, len(words) // 2))
        yield Card(str(number), row["title"], float(number), summary, section=row["category"])


def measure(path: Path, size: int) -> None:
    catalog = Catalog()
    tree = SimilarityTree(catalog)
    rows = [catalog.put(card) for card in islice(cards_from(path), size)]
    for card in catalog.cards.values():
        catalog.classify(card.id, categories={card.section or "": 1})
    live = catalog.live.copy()

    def seconds_to_insert(new: list[int]) -> tuple[float, float]:
        live[new] = True
        catalog.set_live(live)
        started = time.process_time()
        tree.catch_up()
        inserted = time.process_time()
        tree.layout.newest  # noqa: B018
        return inserted - started, time.process_time() - inserted

    building, _ = seconds_to_insert(rows[:-TIMED])
    insert, layout = np.array([seconds_to_insert([row]) for row in rows[-TIMED:]]).mean(axis=0) * 1000
    depths = tree.layout.depths()
    print(
        f"{size:>7,} articles: depth {depths.mean():.1f} mean, {depths.max()} most (log2 is {np.log2(size):.1f}); "
        f"insert {insert:.2f} ms, then {layout:.1f} ms to lay out a batch; built in {building:.1f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[3_989, 10_000, 100_000])
    arguments = parser.parse_args()
    random.seed(0)
    for size in arguments.sizes:
        measure(arguments.articles, size)
