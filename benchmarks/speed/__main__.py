"""Times each feature through each interface, at the usual size and at ten times it, and prints Markdown tables."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import baselines, feeds, imports, lists, reads
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.dataset import SIZES, fill
from benchmarks.speed.deployments import TimedCompose, TimedOneMachine
from benchmarks.speed.report import Figure, table
from benchmarks.speed.timing import seconds_for
from services.cli.demo import SAMPLE
from tests.support.compose import Stack
from tests.support.server import eventually

# Each takes a deployment, its size and the corpus, and yields figures.
PARTS = {
    "lists": lists.ranked,
    "digests": lists.digests,
    "reads": reads.everything,
    "articles": imports.articles,
    "posts": imports.posts,
    "events": imports.events,
}
ONE_MACHINE_PARTS = ["baseline", "feeds"]
LINEAR = 10 * imports.ABOUT_LINEAR


def warm_up(deployment, corpus):
    """The first article after a start has the classifier load its model and read its stories."""
    deployment.api.add_articles(*imports.fresh_articles(corpus, 1))
    deployment.wait_until_idle()


def each_part(deployment, size, corpus, wanted):
    for name, part in PARTS.items():
        if name in wanted:
            deployment.wait_until_idle()
            yield from part(deployment, size, corpus)
            yield Figure(f"memory after the {name}", deployment.megabytes(), "MB", 1024, LINEAR)


def on_one_machine(deployment, size, corpus, wanted):
    yield Figure("a start", seconds_for(deployment.api.start), "s", 15, LINEAR)
    try:
        warm_up(deployment, corpus)
        if "baseline" in wanted:
            yield from baselines.beside_the_paper(deployment, size, corpus)
            yield from baselines.beside_pysolr(deployment, size, corpus)
        with feeds.published(size, corpus) as urls:
            feeds.unsubscribe(deployment)
            if "feeds" in wanted:
                yield from feeds.subscribe(deployment, urls)
            yield from each_part(deployment, size, corpus, wanted)
            feeds.unsubscribe(deployment)
    finally:
        deployment.api.stop()


def in_compose(source, size, corpus, wanted):
    """With the one machine's data, which gets there as an operator would move it."""
    with tempfile.NamedTemporaryFile() as backup, Stack() as stack:
        file = Path(backup.name)
        yield Figure("`broadsheet backup` of SQLite", seconds_for(lambda: source.back_up(file)), "s", None, LINEAR)
        stack.up()
        with file.open() as saved:
            restoring = seconds_for(lambda: stack.cli("restore", "-", stdin=saved))
        yield Figure("`broadsheet restore` into PostgreSQL", restoring, "s", None, LINEAR)

        def is_back():
            return stack.api.post("/v1/reindex").is_success and stack.api.is_ready()

        restarting = seconds_for(lambda: eventually(is_back, seconds=900))
        yield Figure("the restart on it, with Solr filled from SQL", restarting, "s", None, LINEAR)
        deployment = TimedCompose(stack)
        warm_up(deployment, corpus)
        yield from each_part(deployment, size, corpus, wanted)


RUNS = {"one-machine": on_one_machine, "compose": in_compose}


def filled(folder, size, corpus):
    deployment, done = TimedOneMachine(folder), folder / "filled"
    if not done.exists():
        deployment.api.start()
        try:
            fill(deployment.api, size, corpus)
        finally:
            deployment.api.stop()
        done.touch()
    return deployment


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    text = "JSON Lines with a {}; by default the demo's, whose few words make matching slower than real ones do"
    parser.add_argument("--articles", type=Path, default=SAMPLE / "articles.jsonl", help=text.format("`body`"))
    parser.add_argument("--posts", type=Path, default=SAMPLE / "posts.jsonl", help=text.format("`text`"))
    parser.add_argument("--keep", type=Path, help="a folder for the filled sites, so that the next run need not load")
    parts = [*ONE_MACHINE_PARTS, *PARTS]
    for name, choices in ("sizes", list(SIZES)), ("sites", list(RUNS)), ("parts", parts):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    corpus = Corpus(arguments.articles, arguments.posts)
    with tempfile.TemporaryDirectory() as scratch:
        for kind in arguments.sites:
            figures = {name: [] for name in arguments.sizes}
            for name, found in figures.items():
                deployment = filled((arguments.keep or Path(scratch)) / name, SIZES[name], corpus)
                for figure in RUNS[kind](deployment, SIZES[name], corpus, arguments.parts):
                    print(f"{kind}, {name}: {figure.name}: {figure}", file=sys.stderr, flush=True)
                    found.append(figure)
            print(f"\n## {kind}\n\n{table(figures, with_goals=kind == 'one-machine')}", flush=True)


if __name__ == "__main__":
    main()
