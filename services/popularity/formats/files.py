"""Reads a file of posts as a stream, so that its size does not matter."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, Any

import ijson

from services.common.errors import InvalidError
from services.popularity.formats.detection import read_record
from services.popularity.formats.shared import MALFORMED, describe_error
from services.popularity.models import Delivery

_HEAD = 2**16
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


def read_posts(file: IO[bytes], name: str) -> Iterator[Delivery | BadRecord]:
    """A bad record is reported and the others are read; a file that cannot be read on raises InvalidError."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    if suffix in _TABLE_NAMES:
        raise InvalidError(f"{name} is a table; give posts as JSON Lines, or as plain text with one on each line.")
    try:
        stream: io.BufferedReader[Any] = io.BufferedReader(file, _HEAD)
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), _HEAD)
        yield from _read(stream, name, is_json=suffix in _JSON_NAMES)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidError(f"{name} is a damaged or unfinished gzip file: {error}.") from error
    except ijson.JSONError as error:
        raise InvalidError(f"{name} stops being valid JSON: {str(error).splitlines()[0]}") from error


def _read(stream: io.BufferedReader, name: str, *, is_json: bool) -> Iterator[Delivery | BadRecord]:
    head = stream.peek(_HEAD)
    if b"\0" in head:
        raise InvalidError(f"{name} is not UTF-8 text; unpack it, or save it as UTF-8.")
    preamble = stream.read(_PREAMBLE.match(head).end())  # type: ignore[union-attr]
    head = head[len(preamble) :]
    if (array := _ARRAY.match(head)) or _SPREAD_OBJECT.match(head):
        records = ijson.items(stream, "item" if array else "", multiple_values=True, use_float=True)
        for number, record in enumerate(records, 1):
            yield _delivery(record, number, f"record {number}")
        return
    is_json = is_json or re.match(rb'\{\s*"', head) is not None
    lines = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    written = (pair for pair in enumerate(map(str.strip, lines), 1 + preamble.count(b"\n")) if pair[1])
    for number, (line_number, line) in enumerate(written, 1):
        place = f"line {line_number}"
        try:
            line.encode()
            record = json.loads(line) if is_json else line
        except UnicodeEncodeError:
            yield BadRecord(place, "it is not UTF-8; save the file as UTF-8")
        except (ValueError, RecursionError) as error:
            yield BadRecord(place, f"it is not valid JSON ({getattr(error, 'msg', 'too large or too deep')})")
        else:
            yield _delivery(record, number, place)


def _delivery(record: Any, number: int, place: str) -> Delivery | BadRecord:
    try:
        return read_record(record, place=str(number))
    except MALFORMED as error:
        return BadRecord(place, describe_error(error))
