"""`broadsheet import articles` and `broadsheet import feeds`."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

import typer

from services.common.errors import InvalidError

Paths = Annotated[list[Path], typer.Argument(help="Files, or folders of them.", exists=True)]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="For dates like 01/02/2026.", show_default=False)
]
Zone = Annotated[str, typer.Option(help="For times that name none, such as Europe/Oslo.")]
Encoding = Annotated[str, typer.Option(help="For files with no byte-order mark.")]

_BATCH_ARTICLES = 500
_BATCH_BYTES = 8 * 2**20


def articles(paths: Paths, day_first: DayFirst = None, timezone: Zone = "UTC", encoding: Encoding = "utf-8") -> None:
    """Load articles from CSV, JSON Lines or JSON. A bad row is reported, and the others load."""
    from services.cli.client import Client
    from services.ingest.articles.rows import read_articles

    zone = zone_named(timezone)
    client, counts = Client(), Counter[str]()

    def lines() -> Iterator[str]:
        for path in files_in(paths):
            try:
                for article in read_articles(text_of(path, encoding), day_first=day_first, zone=zone):
                    if isinstance(article, str):
                        counts["failed"] += 1
                        print(f"{path}, {article}", file=sys.stderr)
                    else:
                        yield article.model_dump_json(exclude_defaults=True)
            except (InvalidError, OSError) as error:
                counts["failed"] += 1
                print(f"{path}: {error}", file=sys.stderr)

    for batch, last in batches(lines()):
        body = f'{{"articles":[{",".join(batch)}]}}'
        options = {"params": {"wait": last}, "headers": {"Content-Type": "application/json"}}
        stored = client.send("POST", "/v1/articles", content=body, **options).json()
        counts.update({name: stored[name] for name in ("created", "updated", "unchanged")})
    print(f"Articles: {counts['created']} new, {counts['updated']} updated, {counts['unchanged']} unchanged.")
    if counts["failed"]:
        sys.exit(f"Rows or files that did not load: {counts['failed']}.")


def feeds(paths: Paths, section: Annotated[str | None, typer.Option(help="Given to their articles.")] = None) -> None:
    """Load the items of saved RSS, Atom or JSON feeds. Nothing is fetched."""
    from rich.console import Console
    from rich.progress import track

    from services.cli.client import Client, RefusedError

    client, counts, files = Client(), Counter[str](), files_in(paths)
    console, last = Console(stderr=True), b""
    for path in track(files, "Reading feeds", console=console, transient=True, disable=not console.is_terminal):
        try:
            document = path.read_bytes()
            loaded = client.send("POST", "/v1/feeds/import", content=document, params={"section": section}).json()
        except (RefusedError, OSError) as error:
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


def zone_named(name: str) -> ZoneInfo:
    if name not in available_timezones():
        raise InvalidError(f'"{name}" is not a time zone; give one such as Europe/Oslo.')
    return ZoneInfo(name)


def files_in(paths: list[Path]) -> list[Path]:
    def inside(folder: Path) -> list[Path]:
        visible = (
            path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts)
        )
        if files := sorted(path for path in visible if path.is_file()):
            return files
        raise InvalidError(f"The folder {folder} has no files in it.")

    return [file for path in paths for file in (inside(path) if path.is_dir() else [path])]


def text_of(path: Path, encoding: str) -> str:
    import webencodings

    try:
        text: str = webencodings.decode(path.read_bytes(), encoding, errors="strict")[0]
    except (UnicodeError, LookupError) as error:
        raise InvalidError(
            f"It cannot be read as {encoding} text. Save it as UTF-8, or name its encoding: --encoding windows-1252."
        ) from error
    return text


def batches(lines: Iterator[str]) -> Iterator[tuple[list[str], bool]]:
    """Each batch, and whether it is the last."""
    batch: list[str] = []
    size = 0
    for line in lines:
        if len(batch) == _BATCH_ARTICLES or size > _BATCH_BYTES:
            yield batch, False
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield batch, True
