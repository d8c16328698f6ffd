"""The files that commands are given: their options, their text, and sending their rows to the server."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

import typer

from services.cli.lazy_client import connect
from services.cli.output import printable
from services.common.errors import InvalidError

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T")

Paths = Annotated[list[Path], typer.Argument(help="Files, or folders of them.", exists=True)]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="For dates like 01/02/2026.", show_default=False)
]
Zone = Annotated[str, typer.Option(help="For times that name none, such as Europe/Oslo.")]
Encoding = Annotated[str, typer.Option(help="For files with no byte-order mark.")]
Ignored = Annotated[
    list[str] | None, typer.Option("--ignore-column", help="Leave this column out, whatever it looks like. Repeatable.")
]

ReadRows = Callable[..., Iterable["BaseModel | InvalidError"]]
"""From a file's text, and `on_left_out`, to each row as a model, or what is wrong with it."""

_COLUMNS_SHOWN = 100
_BATCH_ROWS = 500
_BATCH_BYTES = 8 * 2**20


def send_rows(kind: str, paths: list[Path], encoding: str, read: ReadRows, **dump_options: Any) -> Counter[str]:
    """Post the good rows to `/v1/{kind}` and report the others. Returns the replies' counts, and how many `failed`."""
    from more_itertools import constrained_batches, mark_ends

    client, counts = connect(), Counter[str]()

    def good_rows() -> Iterator[str]:
        for path in files_in(paths):
            try:
                for row in read(text_of(path, encoding), on_left_out=partial(report_left_out, path)):
                    if isinstance(row, InvalidError):
                        counts["failed"] += 1
                        print(f"{path}, {row}", file=sys.stderr)
                    else:
                        yield row.model_dump_json(**dump_options)
            except (InvalidError, OSError) as error:
                counts["failed"] += 1
                print(f"{path}: {error}", file=sys.stderr)

    for _, last, batch in mark_ends(constrained_batches(good_rows(), _BATCH_BYTES, _BATCH_ROWS, strict=False)):
        options: dict[str, Any] = {"params": {"wait": last}, "headers": {"Content-Type": "application/json"}}
        reply = client.send("POST", f"/v1/{kind}", content=f'{{"{kind}":[{",".join(batch)}]}}', **options).json()
        counts.update({name: value for name, value in reply.items() if isinstance(value, int)})
    return counts


def report_left_out(path: Path, columns: list[str]) -> None:
    names = ", ".join(f'"{printable(name)}"' for name in columns[:_COLUMNS_SHOWN])
    more = f" and {len(columns) - _COLUMNS_SHOWN:,} more" if len(columns) > _COLUMNS_SHOWN else ""
    print(f"{path}: columns left out: {names}{more}.", file=sys.stderr)


def exit_on_failures(counts: Counter[str]) -> None:
    if counts["failed"]:
        sys.exit(f"Rows or files that did not load: {counts['failed']}.")


def parsed(file: Path, encoding: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text_of(file, encoding))
    except InvalidError as error:
        raise InvalidError(f"{file}: {error}") from None


def zone_named(name: str) -> ZoneInfo:
    if name not in available_timezones():
        raise InvalidError(f'"{name}" is not a time zone; give one such as Europe/Oslo.')
    return ZoneInfo(name)


def files_in(paths: list[Path]) -> list[Path]:
    def inside(folder: Path) -> list[Path]:
        visible = (
            path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts)
        )
        # Markdown files are notes about the data, such as a README.
        if files := sorted(path for path in visible if path.is_file() and path.suffix.lower() != ".md"):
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
