"""Reads events from CSV and JSON files, for `broadsheet import events`."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import tzinfo
from functools import cache
from typing import Any

from services.common.errors import FormatError
from services.common.importing.columns import TIME_ALIASES, ColumnNames, date_safeguard
from services.common.importing.records import records
from services.common.importing.validation import OnLeftOut, read_rows
from services.profile.events.models import Event

_COLUMN_ALIASES = {
    "id": "eventid",
    "reader": "readerid user userid",
    "article": "articleid item itemid",
    "type": "event eventtype action",
    "at": f"{TIME_ALIASES} occurredat eventtime eventdate eventtimestamp",
    "seconds": "duration readtime",
    "rating": "",
    "list_id": "list",
}
_LITERAL = ("id", "reader", "article", "type")
_TYPE_ALIASES = {"click": "read", "impression": "shown", "save": "bookmark"}


def read_events(
    text: str,
    *,
    day_first: bool | None,
    zone: tzinfo,
    ignored: Collection[str] = (),
    on_left_out: OnLeftOut | None = None,
) -> Iterator[Event | FormatError]:
    """Each row as an event, or what is wrong with it."""
    columns = ColumnNames("events", _COLUMN_ALIASES, ("reader", "article"), [date_safeguard("at")])
    occurrences = Counter[str]()

    @cache
    def has_decimal_commas() -> bool:
        return any(re.search(r",\d\d?$", str(row.fields.get("seconds"))) for row in records(text, columns))

    def make(fields: dict[str, Any]) -> Event:
        if isinstance(seconds := fields.get("seconds"), str):
            fields["seconds"] = _number(seconds, has_decimal_commas)
        return _event(fields, occurrences)

    return read_rows(
        text,
        columns,
        make,
        times=["at"],
        literal=_LITERAL,
        day_first=day_first,
        zone=zone,
        ignored=ignored,
        on_left_out=on_left_out,
    )


def _event(fields: dict[str, Any], occurrences: Counter[str]) -> Event:
    if "reader" not in fields:
        # The API would refuse the row's whole batch.
        raise FormatError("reader: Field required")
    event = Event.model_validate({"id": "unnamed"} | _normalised(fields))
    if "id" not in fields:
        # The id is a hash of the row, so that importing a file twice counts it once.
        event.id = hashlib.sha256(event.model_dump_json().encode()).hexdigest()[:24]
        if event.at is None:
            # With no time to tell them apart, equal rows are the same thing happening again.
            occurrences[event.id] += 1
            if (number := occurrences[event.id]) > 1:
                event.id += f"-{number}"
    return event


def _normalised(fields: dict[str, Any]) -> dict[str, Any]:
    """Accept other names for the types, and convert numbers that came as text."""
    kind = str(fields.get("type", "")).strip().lower()
    normalised = fields | ({"type": _TYPE_ALIASES.get(kind, kind)} if kind else {})
    if isinstance(rating := fields.get("rating"), str):
        normalised["rating"] = {"0": 0, "1": 1, "2": 2}.get(rating.removesuffix(".0"), rating)
    return normalised


def _number(seconds: str, has_decimal_commas: Callable[[], bool]) -> str:
    """The number with a decimal point, and with no marks between thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", seconds):
        raise FormatError(f"seconds: the comma in {seconds} could mark thousands or decimals; drop it, or use a point")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", seconds) and has_decimal_commas():
        return seconds.replace(".", "")
    # A mark before three digits separates thousands if it is a space, or if decimals follow.
    return re.sub(r"(?<=\d)(\s(?=\d{3}\b)|[.,](?=\d{3}[.,]\d\d?$))", "", seconds).replace(",", ".")
