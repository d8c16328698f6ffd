"""`broadsheet import articles` and `broadsheet import feeds`."""

import sys
from collections import Counter
from functools import partial
from typing import Annotated

import typer

from services.cli.files import (
    DayFirst,
    Encoding,
    Ignored,
    Paths,
    Zone,
    exit_on_failures,
    files_in,
    send_rows,
    zone_named,
)
from services.cli.lazy_client import connect


def articles(
    paths: Paths,
    day_first: DayFirst = None,
    timezone: Zone = "UTC",
    encoding: Encoding = "utf-8",
    ignored: Ignored = None,
) -> None:
    """Load articles from CSV, JSON Lines or JSON. A bad row is reported, and the others load."""
    from services.ingest.articles.from_files import read_articles

    read = partial(read_articles, day_first=day_first, zone=zone_named(timezone), ignored=ignored or ())
    counts = send_rows("articles", paths, encoding, read, exclude_unset=True)
    print(f"Articles: {counts['created']} new, {counts['updated']} updated, {counts['unchanged']} unchanged.")
    exit_on_failures(counts)


def feeds(paths: Paths, section: Annotated[str | None, typer.Option(help="Given to their articles.")] = None) -> None:
    """Load the items of saved RSS, Atom or JSON feeds. Nothing is fetched."""
    from rich.console import Console
    from rich.progress import track

    from services.cli.client import ServerError

    client, counts, files = connect(), Counter[str](), files_in(paths)
    console, last = Console(stderr=True), b""
    for path in track(files, "Reading feeds", console=console, transient=True, disable=not console.is_terminal):
        try:
            document = path.read_bytes()
            loaded = client.send("POST", "/v1/feeds/import", content=document, params={"section": section}).json()
        except (ServerError, OSError) as error:
            counts["failed"] += 1
            print(f"{path}: {error}", file=sys.stderr)
            continue
        last = document
        counts.update({name: loaded[name] for name in ("items", "created", "updated", "skipped")}, feeds=1)
        if loaded["skipped"]:
            print(f"{path}: items left out for having no text or no link: {loaded['skipped']}.", file=sys.stderr)
    if last:
        # Loading it again changes nothing, and waits for all that came before.
        client.send("POST", "/v1/feeds/import", content=last, params={"section": section, "wait": True})
    known = counts["items"] - counts["created"] - counts["skipped"]
    print(
        f"Feeds: {counts['feeds']}, with {counts['items']} items. "
        f"Articles: {counts['created']} new, {known} already known ({counts['updated']} of them updated)."
    )
    if counts["failed"]:
        sys.exit(f"Files that did not load: {counts['failed']}.")
