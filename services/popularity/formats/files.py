"""Reads a file of posts as a stream, so that its size does not matter."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import IO, Any

import ijson

from services.common.errors import InvalidError
from services.common.importing.columns import UnreadColumnError
from services.common.importing.records import MAX_CONTAINERS, MAX_DEPTH, TOO_DEEP, TOO_MANY, containers_in, is_too_deep
from services.common.importing.validation import OnLeftOut
from services.popularity.formats.detection import read_record
from services.popularity.formats.rows import RowReader
from services.popularity.formats.shared import MALFORMED, describe_error
from services.popularity.models import Delivery

_HEAD = 2**16
_RECORDS_HELD = 10_000
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_JSON_NAMES = {".json", ".jsonl", ".ndjson", ".js"}
_TABLE_NAMES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet"}
# An account's archive from X is a script that assigns one array.
_PREAMBLE = re.compile(rb"(?:%b)?\s*(?:window\.YTD\.[\w.]+\s*=\s*)?" % codecs.BOM_UTF8)
_ARRAY = re.compile(rb'\[\s*(?:\{\s*"|\[\s*[{"]|"(?:[^"\\\n]|\\.)*+"\s*[,\]]|\]\s*$)|\[[ \t\r]*\n')
_SPREAD_OBJECT = re.compile(rb'\{\s*\n\s*"|\{\s*"[^\n]*[,\[{]\s*\n[ \t]+["{]')


@dataclass(frozen=True)
class BadRecord:
    place: str
    cause: str


def read_posts(
    file: IO[bytes], name: str, *, ignored: Collection[str] = (), on_left_out: OnLeftOut | None = None
) -> Iterator[Delivery | BadRecord]:
    """A bad record is reported and the others are read; a file that cannot be read on raises InvalidError."""
    rows = RowReader(ignored)
    items = _read_file(file, name, rows)
    # The start of the file is held back, so that an unread date there stops it before anything is stored.
    held: list[Delivery | BadRecord] = []
    try:
        held.extend(islice(items, _RECORDS_HELD))
    except UnreadColumnError:
        raise
    except InvalidError:
        yield from held
        raise
    yield from held
    yield from items
    if rows.left_out and on_left_out:
        on_left_out(list(rows.left_out))


def _read_file(file: IO[bytes], name: str, rows: RowReader) -> Iterator[Delivery | BadRecord]:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in _TABLE_NAMES:
        raise InvalidError(f"{name} is a table; give posts as JSON Lines, or as plain text with one on each line.")
    try:
        stream: io.BufferedReader[Any] = io.BufferedReader(file, _HEAD)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), _HEAD)
        yield from _read(stream, name, rows, is_json=suffix in _JSON_NAMES)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidError(f"{name} is a damaged or unfinished gzip file: {error}.") from error
    except UnreadColumnError as error:
        raise UnreadColumnError(f"{name}: {error}") from None
    except ijson.JSONError as error:
        raise InvalidError(f"{name} stops being valid JSON: {str(error).splitlines()[0]}") from error


def _read(stream: io.BufferedReader, name: str, rows: RowReader, *, is_json: bool) -> Iterator[Delivery | BadRecord]:
    head = stream.peek(_HEAD)
    if not head:
        raise InvalidError(f"{name} is empty.")
    if b"\0" in head:
        raise InvalidError(f"{name} is not UTF-8 text; unpack it, or save it as UTF-8.")
    preamble = stream.read(_PREAMBLE.match(head).end())  # type: ignore[union-attr]
    head = head[len(preamble) :]
    if (array := _ARRAY.match(head)) or _SPREAD_OBJECT.match(head):
        events = _within_limits(
            ijson.basic_parse(stream, multiple_values=True, use_float=True), name, record_depth=1 if array else 0
        )
        records = ijson.items(ijson.parse(events), "item" if array else "")
        for number, record in enumerate(records, 1):
            yield _delivery(record, rows, number, f"record {number}")
        return
    is_json = is_json or re.match(rb'\{\s*"', head) is not None
    lines = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    written = (pair for pair in enumerate(map(str.strip, lines), 1 + preamble.count(b"\n")) if pair[1])
    for number, (line_number, line) in enumerate(written, 1):
        place = f"line {line_number}"
        if (containers := containers_in(line) if is_json else 0) > MAX_CONTAINERS:
            yield BadRecord(place, f"it {TOO_MANY}")
            continue
        try:
            line.encode()
            record = json.loads(line) if is_json else line
        except UnicodeEncodeError:
            yield BadRecord(place, "it is not UTF-8; save the file as UTF-8")
        except (ValueError, RecursionError) as error:
            yield BadRecord(place, f"it is not valid JSON ({getattr(error, 'msg', 'too large or too deep')})")
        else:
            too_deep = containers > MAX_DEPTH and is_too_deep(record)
            yield BadRecord(place, f"it {TOO_DEEP}") if too_deep else _delivery(record, rows, number, place)


def _within_limits(events: Iterator[tuple[str, Any]], name: str, *, record_depth: int) -> Iterator[tuple[str, Any]]:
    """ijson keeps the path to each level, so its memory grows with the square of the depth."""
    depth = containers = 0
    for event in events:
        if change := _DEPTH_CHANGES.get(event[0]):
            depth += change
            containers = containers + (change > 0) if depth > record_depth else 0
            if depth > MAX_DEPTH:
                raise InvalidError(f"{name} {TOO_DEEP}.")
            if containers > MAX_CONTAINERS:
                raise InvalidError(f"A record of {name} {TOO_MANY}.")
        yield event


def _delivery(record: Any, rows: RowReader, number: int, place: str) -> Delivery | BadRecord:
    try:
        return read_record(record, place=str(number), rows=rows)
    except MALFORMED as error:
        return BadRecord(place, describe_error(error))
