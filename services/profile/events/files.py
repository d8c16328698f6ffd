"""Reads events from CSV and JSON files, for `broadsheet import events`."""

import hashlib
import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from services.common.errors import FormatError
from services.common.importing.records import ColumnNames
from services.common.importing.validation import read_rows
from services.profile.events.models import Event

_COLUMN_ALIASES = {
    "id": "eventid",
    "reader": "readerid user userid",
    "article": "articleid item itemid",
    "type": "event eventtype action",
    "at": "time timestamp datetime date",
    "seconds": "duration readtime",
    "rating": "",
    "list_id": "list",
}
_LITERAL = ("id", "reader", "article", "type")
_TYPE_ALIASES = {"click": "read", "impression": "shown", "save": "bookmark"}


def read_events(text: str, *, day_first: bool | None, zone: tzinfo) -> Iterator[Event | FormatError]:
    """Each row as an event, or what is wrong with it."""
    columns = ColumnNames("events", _COLUMN_ALIASES, ("reader", "article"))
    return read_rows(text, columns, _event, times=["at"], literal=_LITERAL, day_first=day_first, zone=zone)


def _event(fields: dict[str, Any]) -> Event:
    event = Event.model_validate({"id": "unnamed"} | _normalised(fields))
    if "id" not in fields:
        # The id is a hash of the row, so that importing a file twice counts it once.
        event.id = hashlib.sha256(event.model_dump_json().encode()).hexdigest()[:24]
    return event


def _normalised(fields: dict[str, Any]) -> dict[str, Any]:
    """Accept other names for the types, and convert numbers that came as text."""
    kind = str(fields.get("type", "")).strip().lower()
    normalised = fields | ({"type": _TYPE_ALIASES.get(kind, kind)} if kind else {})
    if isinstance(rating := fields.get("rating"), str):
        normalised["rating"] = {"0": 0, "1": 1, "2": 2}.get(rating.removesuffix(".0"), rating)
    if isinstance(seconds := fields.get("seconds"), str):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", seconds):
            raise FormatError(
                f"seconds: the comma in {seconds} could mark thousands or decimals; drop it, or use a point"
            )
        normalised["seconds"] = seconds.replace(",", ".")
    return normalised
