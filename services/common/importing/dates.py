"""Parses dates in the many formats that feeds and spreadsheets use."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from services.common.errors import FormatError

# Where a name has several meanings, RFC 822's comes first (CST), then the one most used in news (IST, BST).
_ZONE_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT COT PET", -4: "EDT AST CLT",
    -3.5: "NST", -3: "ADT BRT ART CLST", -2.5: "NDT", 0: "UT UTC GMT Z WET", 1: "BST CET MEZ WAT WEST",
    2: "CEST MESZ EET SAST CAT", 3: "EEST MSK EAT TRT IDT", 3.5: "IRST", 4: "GST MSD", 5: "PKT", 5.5: "IST",
    5.75: "NPT", 7: "ICT WIB", 8: "SGT HKT PHT MYT AWST WITA", 9: "JST KST WIT", 9.5: "ACST", 10: "AEST",
    10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
_ZONES: dict[str, tzinfo] = {
    name: timezone(timedelta(hours=hours)) for hours, names in _ZONE_HOURS.items() for name in names.split()
} | {
    short: ZoneInfo(f"America/{city}")
    for short, city in {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}.items()
}
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_IANA_ZONE = re.compile(r" ?\[?([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2})\]?$")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
_FIRST_YEAR = 1800
_LAST_MOMENT = datetime.max.replace(tzinfo=UTC)
_LANGUAGES = "en de fr es it pt nl sv da nb pl cs tr ru uk ja zh"


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Whether a document's dates put the day before the month, or None if they do not settle it."""
    matches = [match for text in texts if (match := _DAY_AND_MONTH.search(text))]
    orders = {int(match[1]) > 12 for match in matches if max(int(match[1]), int(match[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, *, day_first: bool | None = None, zone: tzinfo = UTC) -> datetime:
    """The moment in UTC. `zone` applies when the text names none."""
    text = " ".join(text.split())
    try:
        named_zone = _IANA_ZONE.search(text)
        zone = ZoneInfo(named_zone[1]) if named_zone else zone
        moment = _from_number(text) or _from_text(_IANA_ZONE.sub("", text), day_first)
        if moment and moment.year >= _FIRST_YEAR:
            return min(moment if moment.tzinfo else moment.replace(tzinfo=zone), _LAST_MOMENT).astimezone(UTC)
    except (ValueError, ArithmeticError, KeyError, OSError):
        pass
    raise FormatError(f"{text[:80]!r} is not a date; write it like 2026-02-01T09:30:00Z")


def _from_number(text: str) -> datetime | None:
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"1\d{12}", text):
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    return None


def _from_text(text: str, day_first: bool | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    if len(text) > 80 or not re.search(r"\d", text):
        return None
    text = _DAY_AND_MONTH.sub(lambda match: _iso_day(match, day_first), text)
    # dateutil reads "GMT+2" the POSIX way, as two hours behind; publishers mean ahead.
    text = re.sub(r"(?i)(GMT|UTC) ?(?=[+-]\d)|\(.*\)$", " ", text)
    text = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", "", text)
    text = re.sub(r"\b[a-z]{1,4}$", lambda word: word[0].upper() if word[0].upper() in _ZONES else word[0], text)
    try:
        # dateutil fills in whatever the text lacks, so a date is complete only if two different defaults agree.
        one, other = (parser.parse(text, default=default, tzinfos=_zone) for default in _DEFAULT_DATES)
    except parser.ParserError:
        return _from_another_language(text)
    return one if one == other else None


def _iso_day(match: re.Match[str], day_first: bool | None) -> str:
    first, second, year = int(match[1]), int(match[3]), parser.parserinfo().convertyear(int(match[4]))
    if max(first, second) > 12:
        day_first = first > 12
    elif day_first is None and match[2] == ".":
        day_first = True  # No country writes the month first with dots.
    elif day_first is None and first != second:
        raise FormatError(f"{match[0]!r} could be day-first or month-first; pass --day-first or --month-first")
    day, month = (first, second) if day_first else (second, first)
    return f"{year:04}-{month:02}-{day:02}"


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONES:
        raise FormatError(f"the time zone {name!r} is unknown; write its offset, like +02:00")
    return _ZONES[name] if name else None


def _from_another_language(text: str) -> datetime | None:
    import dateparser  # Slow to load, and few feeds need it.

    # A translated weekday can look like a month: "mar" is Tuesday in French, Spanish and Italian.
    moment: datetime | None = dateparser.parse(
        re.sub(r"^[^\W\d]+\.?, ", "", text),
        languages=_LANGUAGES.split(),
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )
    return moment
