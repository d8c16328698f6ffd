"""`broadsheet import events`."""

import hashlib
from datetime import tzinfo
from typing import Any

from services.cli.files import DayFirst, Encoding, Paths, Rows, Zone, exit_on_failures, send_rows, zone_named
from services.common.errors import InvalidError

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
_OPTIONAL = ("at", "seconds", "rating", "list_id")
_TYPES = {"click": "read", "impression": "shown", "save": "bookmark"}


def events(paths: Paths, day_first: DayFirst = None, timezone: Zone = "UTC", encoding: Encoding = "utf-8") -> None:
    """Load readers' events from CSV, JSON Lines or JSON. A bad row is reported, and the others load."""
    zone = zone_named(timezone)
    counts = send_rows("events", paths, encoding, lambda text: _read(text, day_first, zone))
    print(f"Events: {counts['accepted']} new, {counts['duplicates']} already known.")
    exit_on_failures(counts)


def _read(text: str, day_first: bool | None, zone: tzinfo) -> Rows:
    from pydantic import ValidationError

    from services.common.problems import describe
    from services.ingest.articles.rows import NOTHING
    from services.ingest.formats.dates import day_comes_first, parse_date
    from services.ingest.formats.records import Columns, records
    from services.profile.models import Event

    columns = Columns("events", _NAMES, ("reader", "article"))
    if day_first is None:
        day_first = day_comes_first(str(row.fields.get("at")) for row in records(text, columns))
    for row in records(text, columns):
        try:
            if row.problem:
                raise InvalidError(row.problem)
            blank = {name for name in _OPTIONAL if str(row.fields.get(name)).lower() in NOTHING}
            fields = _tidied({name: value for name, value in row.fields.items() if name not in blank})
            if "at" in fields:
                fields["at"] = parse_date(str(fields["at"]), day_first=day_first, zone=zone)
            event = Event.model_validate({"id": "unnamed"} | fields)
        except InvalidError as error:
            yield InvalidError(f"{row.place}: {error}")
        except ValidationError as error:
            faults = "; ".join(f"{fault.field}: {fault.message}" for fault in map(describe, error.errors()))
            yield InvalidError(f"{row.place}: {faults}")
        else:
            # Made from the row, so that importing a file twice counts it once.
            event.id = event.id if "id" in fields else hashlib.sha256(event.model_dump_json().encode()).hexdigest()[:24]
            yield event.model_dump_json(exclude_none=True)


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    """A cell is always text, whatever it stands for."""
    kind = str(fields.get("type", "")).strip().lower()
    tidied = fields | ({"type": _TYPES.get(kind, kind)} if kind else {})
    if isinstance(rating := fields.get("rating"), str):
        tidied["rating"] = {"0": 0, "1": 1, "2": 2}.get(rating.removesuffix(".0"), rating)
    if isinstance(seconds := fields.get("seconds"), str):
        tidied["seconds"] = seconds.replace(",", ".")
    return tidied
