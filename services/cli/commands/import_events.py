"""`broadsheet import events`."""

import hashlib
import re
from datetime import tzinfo
from typing import Any

from services.cli.files import DayFirst, Encoding, Paths, Rows, Zone, exit_on_failures, send_rows, zone_named
from services.common.errors import FormatError

_NAMES = {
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
_TYPES = {"click": "read", "impression": "shown", "save": "bookmark"}


def events(paths: Paths, day_first: DayFirst = None, timezone: Zone = "UTC", encoding: Encoding = "utf-8") -> None:
    """Load readers' events from CSV, JSON Lines or JSON. A bad row is reported, and the others load."""
    zone = zone_named(timezone)
    counts = send_rows("events", paths, encoding, lambda text: _read(text, day_first, zone))
    print(f"Events: {counts['accepted']} new, {counts['duplicates']} already known.")
    exit_on_failures(counts)


def _read(text: str, day_first: bool | None, zone: tzinfo) -> Rows:
    from services.common.importing.records import ColumnNames
    from services.common.importing.rows import read_rows

    columns = ColumnNames("events", _NAMES, ("reader", "article"))
    return read_rows(text, columns, _event, times=["at"], literal=_LITERAL, day_first=day_first, zone=zone)


def _event(fields: dict[str, Any]) -> str:
    from services.profile.events.models import Event

    event = Event.model_validate({"id": "unnamed"} | _tidied(fields))
    if "id" not in fields:
        # Made from the row, so that importing a file twice counts it once.
        event.id = hashlib.sha256(event.model_dump_json().encode()).hexdigest()[:24]
    return event.model_dump_json(exclude_none=True)


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    """A cell is always text, whatever it stands for."""
    kind = str(fields.get("type", "")).strip().lower()
    tidied = fields | ({"type": _TYPES.get(kind, kind)} if kind else {})
    if isinstance(rating := fields.get("rating"), str):
        tidied["rating"] = {"0": 0, "1": 1, "2": 2}.get(rating.removesuffix(".0"), rating)
    if isinstance(seconds := fields.get("seconds"), str):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", seconds):
            raise FormatError(
                f"seconds: the comma in {seconds} could mark thousands or decimals; drop it, or use a point"
            )
        tidied["seconds"] = seconds.replace(",", ".")
    return tidied
