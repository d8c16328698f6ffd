"""`broadsheet import events`."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from services.cli.import_articles import DayFirst, Encoding, Paths, Zone, batches, files_in, text_of, zone_named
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
    from services.cli.client import Client

    client, zone, counts = Client(), zone_named(timezone), Counter[str]()

    def lines() -> Iterator[str]:
        for path in files_in(paths):
            try:
                for event, fault in _read(text_of(path, encoding), day_first, zone):
                    if fault:
                        counts["failed"] += 1
                        print(f"{path}, {fault}", file=sys.stderr)
                    else:
                        yield event
            except (InvalidError, OSError) as error:
                counts["failed"] += 1
                print(f"{path}: {error}", file=sys.stderr)

    for batch, last in batches(lines()):
        options = {"params": {"wait": last}, "headers": {"Content-Type": "application/json"}}
        counts.update(client.send("POST", "/v1/events", content=f'{{"events":[{",".join(batch)}]}}', **options).json())
    print(f"Events: {counts['accepted']} new, {counts['duplicates']} already known.")
    if counts["failed"]:
        sys.exit(f"Rows or files that did not load: {counts['failed']}.")


def _read(text: str, day_first: bool | None, zone: tzinfo) -> Iterator[tuple[str, str]]:
    """For each row, the event as JSON or else what is wrong with it."""
    from pydantic import ValidationError

    from services.common.problems import describe
    from services.ingest.articles.rows import NOTHING
    from services.ingest.formats.article_files import Columns, records
    from services.ingest.formats.dates import day_comes_first, parse_date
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
            yield "", f"{row.place}: {error}"
        except ValidationError as error:
            faults = "; ".join(f"{fault.field}: {fault.message}" for fault in map(describe, error.errors()))
            yield "", f"{row.place}: {faults}"
        else:
            # Made from the row, so that importing a file twice counts it once.
            event.id = event.id if "id" in fields else hashlib.sha256(event.model_dump_json().encode()).hexdigest()[:24]
            yield event.model_dump_json(exclude_none=True), ""


def _tidied(fields: dict[str, Any]) -> dict[str, Any]:
    """A cell is always text, whatever it stands for."""
    kind = str(fields.get("type", "")).strip().lower()
    tidied = fields | ({"type": _TYPES.get(kind, kind)} if kind else {})
    if isinstance(rating := fields.get("rating"), str):
        tidied["rating"] = {"0": 0, "1": 1, "2": 2}.get(rating.removesuffix(".0"), rating)
    if isinstance(seconds := fields.get("seconds"), str):
        tidied["seconds"] = seconds.replace(",", ".")
    return tidied
