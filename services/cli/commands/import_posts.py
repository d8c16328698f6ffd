"""`broadsheet import posts`."""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from services.cli.files import Ignored, files_in, report_left_out
from services.cli.lazy_client import connect
from services.cli.output import progress_bar
from services.common.errors import InvalidError

if TYPE_CHECKING:
    from rich.progress import Progress

    from services.cli.client import Client
    from services.popularity.models import Delivery

_BATCH = 2000
_BATCH_CHARACTERS = 4_000_000
_BAD_RECORDS_SHOWN = 20


def import_posts(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, or folders of them.")],
    ignored: Ignored = None,
) -> None:
    """Load posts: JSON Lines, plain text, or what X, Bluesky and Mastodon send; gzipped or not."""
    client, counts = connect(), Counter[str]()
    with progress_bar() as progress:
        # Each batch is held until the next is ready, so that the last one can be sent with `wait`.
        held = None
        for batch in _batches(_deliveries(paths, ignored or [], progress, counts)):
            if held:
                _send(client, held, counts, wait=False)
            held = batch
        if held:
            _send_last(client, held, progress, counts)
    parts = {"duplicates": "already there", "deleted": "deleted", "bad_records": "unreadable"}
    rest = "".join(f", {counts[key]:,} {label}" for key, label in parts.items() if counts[key])
    print(f"Imported {counts['accepted']:,} post{'' if counts['accepted'] == 1 else 's'}{rest}.")
    if (counts["bad_records"] and not held) or counts["bad_files"]:
        raise typer.Exit(1)


def _deliveries(
    paths: list[Path], ignored: list[str], progress: "Progress", counts: Counter[str]
) -> Iterator["Delivery"]:
    from services.popularity.formats.files import BadRecord, read_posts

    files = files_in(paths)
    task = progress.add_task("Reading", total=sum(file.stat().st_size for file in files))
    for path in files:
        try:
            with path.open("rb") as file:
                for item in read_posts(file, str(path), ignored=ignored, on_left_out=partial(report_left_out, path)):
                    if isinstance(item, BadRecord):
                        counts["bad_records"] += 1
                        if counts["bad_records"] <= _BAD_RECORDS_SHOWN:
                            print(f"{path}, {item.place}: {item.cause}", file=sys.stderr)
                    else:
                        yield item
                    counts["records"] += 1
                    if counts["records"] % 100 == 0 and file.seekable():
                        progress.update(task, completed=counts["bytes"] + file.tell())
        except (InvalidError, OSError) as error:
            counts["bad_files"] += 1
            print(f"{path}: {error.strerror}." if isinstance(error, OSError) else error, file=sys.stderr)
        counts["bytes"] += path.stat().st_size
    progress.update(task, completed=counts["bytes"])


def _batches(deliveries: Iterator["Delivery"]) -> Iterator["Delivery"]:
    from services.popularity.models import Delivery

    batch, characters = Delivery(), 0
    for delivery in deliveries:
        # One record may hold any number of posts.
        for name in Delivery.model_fields:
            for item in getattr(delivery, name):
                getattr(batch, name).append(item)
                characters += len(getattr(item, "text", ""))
                if len(batch) == _BATCH or characters > _BATCH_CHARACTERS:
                    yield batch
                    batch, characters = Delivery(), 0
    if batch:
        yield batch


def _send(client: "Client", batch: "Delivery", counts: Counter[str], *, wait: bool) -> None:
    counts.update(client.call("POST", "/v1/posts", batch.model_dump(mode="json", exclude_none=True), wait=wait))


def _send_last(client: "Client", last: "Delivery", progress: "Progress", counts: Counter[str]) -> None:
    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(1)
    sending = pool.submit(_send, client, last, counts, wait=True)
    pool.shutdown(wait=False)
    task = progress.add_task("Matching", total=None)
    while not progress.disable and wait([sending], timeout=1).not_done:
        total = counts["accepted"] + len(last)
        progress.update(task, total=total, completed=total - client.call("GET", "/v1/popularity", limit=1)["waiting"])
    sending.result()
