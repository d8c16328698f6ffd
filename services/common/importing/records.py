"""Parses CSV, JSON Lines or a JSON array into records, as spreadsheets and export tools save them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from services.common.errors import FormatError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30


class ColumnNames:
    """The columns of one kind of file: what its rows are called, each field's aliases, and the required fields."""

    def __init__(self, plural: str, names: dict[str, str], required: tuple[str, ...]) -> None:
        self.plural = plural
        self.required = required
        # A field's own name ranks first, so a file with both `body` and `text` gives its `body`.
        self._fields = {
            name: (field, rank)
            for field, others in names.items()
            for rank, name in enumerate([field.replace("_", ""), *others.split()])
        }

    def field(self, name: str) -> tuple[str, int]:
        return self._fields.get(re.sub(r"[\W_]", "", name.lower()), ("", 0))

    def __str__(self) -> str:
        return " and ".join(f"{'an' if name[0] in 'aeio' else 'a'} {name}" for name in self.required)


@dataclass(frozen=True)
class Record:
    place: str
    fields: dict[str, Any]
    problem: str | None = None


def records(text: str, columns: ColumnNames) -> Iterator[Record]:
    """Each row's known fields, without the empty ones. A row that cannot be read has a `problem`."""
    lines = io.StringIO(text, newline=None).readlines()
    if not text.strip():
        raise FormatError("The file is empty.")
    opening = [line.lstrip() for line in lines[:_HEADER_WITHIN]]
    is_json = re.match(r"\s*(\[\s*[{\]]|\{)", text) or any(line.startswith('{"') for line in opening)
    header = _header(lines, columns)
    if header:
        return _table(lines, *header, columns)
    if is_json:
        return _json(text, lines, columns)
    raise FormatError(f"This is neither JSON Lines nor a table whose header names {columns} column.")


def _json(text: str, lines: list[str], columns: ColumnNames) -> Iterator[Record]:
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if re.match(r"\s*(\[|\{[ \t]*[\r\n])", text):
            raise FormatError(f"The JSON is broken at line {error.lineno}: {error.msg}.") from error
        return (_json_line(number, line, columns) for number, line in enumerate(lines, 1) if line.strip())
    listed = whole.get(columns.plural, [whole]) if isinstance(whole, dict) else whole
    return (
        _record(f"item {number}", item, columns)
        for number, item in enumerate(listed if isinstance(listed, list) else [], 1)
    )


def _json_line(number: int, line: str, columns: ColumnNames) -> Record:
    try:
        return _record(f"line {number}", orjson.loads(line.strip().lstrip("\ufeff").removesuffix(",")), columns)
    except orjson.JSONDecodeError as error:
        return Record(f"line {number}", {}, f"not valid JSON: {error.msg} at column {error.colno}")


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


def _table(lines: list[str], start: int, separator: str, columns: ColumnNames) -> Iterator[Record]:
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
            yield Record(place, {}, "a quoted value is not closed")
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield Record(place, {}, f"{len(cells)} values for {len(header)} columns; quote values with {separator!r}")
        elif any(cell.strip() for cell in cells) and cells != header:
            yield _record(place, dict(zip(header, map(str.strip, cells), strict=False)), columns)
        at += span


def _closes_properly(lines: list[str], separator: str) -> bool:
    # Spaces after a closing quote are harmless, though a strict reader objects to them.
    trimmed = (re.sub(rf'" +(?=[{separator}\n]|$)', '"', line) for line in lines)
    try:
        next(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _record(place: str, given: Any, columns: ColumnNames) -> Record:
    if not isinstance(given, dict):
        return Record(place, {}, f"should be an object with {columns}")
    named = sorted(((columns.field(name), value) for name, value in given.items()), key=lambda pair: -pair[0][1])
    return Record(place, {field: value for (field, _), value in named if field and value not in (None, "")})
