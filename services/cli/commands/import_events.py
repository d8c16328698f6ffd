"""`broadsheet import events`."""

from functools import partial

from services.cli.files import DayFirst, Encoding, Ignored, Paths, Zone, exit_on_failures, send_rows, zone_named


def events(
    paths: Paths,
    day_first: DayFirst = None,
    timezone: Zone = "UTC",
    encoding: Encoding = "utf-8",
    ignored: Ignored = None,
) -> None:
    """Load readers' events from CSV, JSON Lines or JSON. A bad row is reported, and the others load."""
    from services.profile.events.files import read_events

    read = partial(read_events, day_first=day_first, zone=zone_named(timezone), ignored=ignored or ())
    counts = send_rows("events", paths, encoding, read, exclude_none=True)
    print(f"Events: {counts['accepted']} new, {counts['duplicates']} already known.")
    exit_on_failures(counts)
