"""Parses CSV, JSON Lines or a JSON array into records, as spreadsheets and export tools save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from services.common.errors import FormatError
from services.common.importing.columns import ColumnNames

MAX_DEPTH = 100
# Each JSON object or list takes about 70 bytes once parsed, though its text may take 2.
MAX_CONTAINERS = 1_000_000
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"
TOO_MANY = f"has more than {MAX_CONTAINERS:,} JSON objects and lists"

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30


@dataclass(frozen=True)
class Record:
    place: str
    fields: dict[str, Any]
    problem: str | None = None
    left_out: dict[str, Any] = field(default_factory=dict)


# A row's place, and its cells by column name or what is wrong with it.
_Row = tuple[str, list[tuple[str, Any]] | str]


def records(text: str, columns: ColumnNames, *, ignored: Collection[str] = ()) -> Iterator[Record]:
    """Each row's known fields, without the empty ones. A row that cannot be read has a `problem`."""
    for place, cells in _rows(text, columns):
        try:
            if isinstance(cells, str):
                raise FormatError(cells)
            fields, left_out = columns.split(cells, ignored=ignored)
        except FormatError as error:
            yield Record(place, {}, str(error))
        else:
            yield Record(place, fields, left_out=left_out)


def containers_in(json: str) -> int:
    """An upper bound, which takes no parsing."""
    return json.count("[") + json.count("{")


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (containers := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [inner for each in containers for inner in (each.values() if isinstance(each, dict) else each)]
    return True


def _rows(text: str, columns: ColumnNames) -> Iterator[_Row]:
    lines = io.StringIO(text, newline=None).readlines()
    if not text.strip():
        raise FormatError("The file is empty.")
    opening = [line.lstrip() for line in lines[:_HEADER_WITHIN]]
    is_json = re.match(r"\s*(\[\s*[{\]]|\{)", text) or any(line.startswith('{"') for line in opening)
    header = _header(lines, columns)
    if header:
        return _table(lines, *header)
    if is_json:
        return _json(text, lines, columns)
    raise FormatError(f"This is neither JSON Lines nor a table whose header names {columns} column.")


def _json(text: str, lines: list[str], columns: ColumnNames) -> Iterator[_Row]:
    # Even the shortest row takes more than ten characters, so this refuses no file for being long.
    if (count := containers_in(text)) > MAX_CONTAINERS and 10 * count > len(text):
        raise FormatError(f"The file {TOO_MANY}, with next to nothing in them.")
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if re.match(r"\s*(\[|\{[ \t]*[\r\n])", text):
            raise FormatError(f"The JSON is broken at line {error.lineno}: {error.msg}.") from error
        return (_json_line(number, line, columns) for number, line in enumerate(lines, 1) if line.strip())
    listed = whole.get(columns.plural, [whole]) if isinstance(whole, dict) else whole
    return (
        _json_row(f"item {number}", item, columns)
        for number, item in enumerate(listed if isinstance(listed, list) else [], 1)
    )


def _json_line(number: int, line: str, columns: ColumnNames) -> _Row:
    try:
        return _json_row(f"line {number}", orjson.loads(line.strip().lstrip("\ufeff").removesuffix(",")), columns)
    except orjson.JSONDecodeError as error:
        too_deep = "depth" in error.msg or "recursion" in error.msg
        return (
            f"line {number}",
            f"it {TOO_DEEP}" if too_deep else f"not valid JSON: {error.msg} at column {error.colno}",
        )


def _header(lines: list[str], columns: ColumnNames) -> tuple[int, str] | None:
    """The header's line and the separator that it uses. Titles and notes may come before it."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        if line.lstrip().startswith(("{", "[{")):
            break
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            if set(columns.required) <= {columns.field(cell)[0] for cell in cells}:
                return number, separator
    return None


def _table(lines: list[str], start: int, separator: str) -> Iterator[_Row]:
    csv.field_size_limit(2**31 - 1)

    def reader(first: int) -> Any:
        rest = (lines[at] for at in range(first, len(lines)))
        return csv.reader(rest, delimiter=separator, skipinitialspace=True)

    header = next(reader(start))
    at = start + 1
    while at < len(lines):
        rows, place = reader(at), f"line {at + 1}"
        cells, span = next(rows), rows.line_num
        if span > 1 and not _closes_properly(lines[at : at + span], separator):
            # The open quote swallowed the rows below it, so go back for them.
            span = 1
            yield place, "a quoted value is not closed"
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield place, f"{len(cells)} values for {len(header)} columns; quote values with {separator!r}"
        elif any(cell.strip() for cell in cells) and cells != header:
            yield place, list(zip(header, map(str.strip, cells), strict=False))
        at += span


def _closes_properly(lines: list[str], separator: str) -> bool:
    # Spaces after a closing quote are harmless, though a strict reader objects to them.
    trimmed = (re.sub(rf'" +(?=[{separator}\n]|$)', '"', line) for line in lines)
    try:
        next(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _json_row(place: str, given: Any, columns: ColumnNames) -> _Row:
    if not isinstance(given, dict):
        return place, f"should be an object with {columns}"
    return place, f"it {TOO_DEEP}" if is_too_deep(given) else list(given.items())
