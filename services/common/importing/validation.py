"""Validates a file's records as models, parsing their dates and describing each bad row."""

from collections.abc import Callable, Collection, Iterator
from datetime import tzinfo
from typing import Any, TypeVar

from pydantic import ValidationError

from services.common.errors import FormatError
from services.common.http.problems import describe
from services.common.importing.columns import ColumnNames
from services.common.importing.dates import day_comes_first, parse_date
from services.common.importing.records import records

T = TypeVar("T")
OnLeftOut = Callable[[list[str]], object]
"""Is told the names of the columns that were left out, if there are any."""

_NULL_WORDS = {"null", "none", "n/a", "#n/a", "nan", "-", "\\n"}


def read_rows(
    text: str,
    columns: ColumnNames,
    make: Callable[[dict[str, Any]], T],
    *,
    times: Collection[str],
    literal: Collection[str],
    day_first: bool | None,
    zone: tzinfo,
    ignored: Collection[str],
    on_left_out: OnLeftOut | None,
) -> Iterator[T | FormatError]:
    """Yield `make(fields)` for each good row, and for each bad one an error that gives its line and the cause.

    `times` are the fields that hold dates. "N/A" and its like mean an empty cell, except in `literal` fields.
    The whole file is surveyed first, so a column that cannot be left out safely stops it before any row.
    """

    def filled(cells: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in cells.items() if name in literal or not _is_null(value)}

    dates: list[str] = []
    left_out: dict[str, Any] = {}
    for row in records(text, columns, ignored=ignored):
        dates += (str(row.fields[name]) for name in times if name in row.fields)
        if row.left_out:
            columns.check_left_out(filled(row.fields), filled(row.left_out))
            left_out |= row.left_out
    if left_out and on_left_out:
        on_left_out(list(left_out))
    day_first = day_comes_first(dates) if day_first is None else day_first

    for row in records(text, columns, ignored=ignored):
        try:
            if row.problem:
                raise FormatError(row.problem)
            fields = filled(row.fields)
            yield make(fields | {name: _date(name, fields[name], day_first, zone) for name in times if name in fields})
        except FormatError as error:
            yield FormatError(f"{row.place}: {error}")
        except ValidationError as error:
            problems = "; ".join(str(describe(each)) for each in error.errors())
            yield FormatError(f"{row.place}: {problems}")


def _is_null(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() in _NULL_WORDS


def _date(name: str, value: object, day_first: bool | None, zone: tzinfo) -> object:
    try:
        return parse_date(str(value), day_first=day_first, zone=zone)
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error
