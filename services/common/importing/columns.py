"""Which of a file's columns gives which field, and whether it is safe to leave out the others."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from services.common.errors import FormatError

# For the time of an event or a post.
TIME_ALIASES = "timestamp datetime time date createdat created createdon createddate createdtime ts"

_DATE_NAME = re.compile(r"\b(date|datetime|timestamp|datum)\b")
_TIME_NAME = re.compile(r"(ed|time|stamp|when|day|\bdt|\bat|\bon|\bts|utc|epoch|unix)\b")
_DATE_VALUE = re.compile(
    r"(\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{4}|(\w+,? )?(\d\d? [^\W\d]+\.?|[^\W\d]+\.? \d\d?,) \d{4})"
    r"($|[T ,]+\d)"
)
_TIME_VALUE = re.compile(
    r"1\d{9}((\d{3}){1,3}|\.\d+)?$|(19|20)\d\d[01]\d[0-3]\d(T?\d{6}Z?)?$"
    r"|\d\d?[/.-]\d\d?[/.-]\d\d\b|[34]\d{4}[.,]\d+$"
)


class UnreadColumnError(FormatError):
    """Leaving a column out would publish or misdate its rows."""


@dataclass(frozen=True)
class Safeguard:
    """A field that must not be lost to a column name that we do not know."""

    field: str
    meaning: str
    resembles: Callable[[str, str], object]
    """Whether a column looks like the field, from the lower-case words of its name, and a value."""
    only_if_missing: bool = False
    """Whether such a column is harmless in a row that has the field."""


def date_safeguard(field: str) -> Safeguard:
    def resembles(words: str, value: str) -> object:
        return (
            _DATE_NAME.search(words)
            or _DATE_VALUE.match(value)
            or (_TIME_NAME.search(words) and _TIME_VALUE.match(value))
        )

    return Safeguard(field, "the date", resembles, only_if_missing=True)


class ColumnNames:
    """The columns of one kind of file: what its rows are called, each field's aliases, and the required fields."""

    def __init__(
        self, plural: str, names: dict[str, str], required: tuple[str, ...], safeguards: Sequence[Safeguard] = ()
    ) -> None:
        self.plural = plural
        self.required = required
        self.safeguards = safeguards
        # A field's own name ranks first, so a file with both `body` and `text` gives its `body`.
        self._fields = {
            name: (field, rank)
            for field, others in names.items()
            for rank, name in enumerate([field.replace("_", ""), *others.split()])
        }

    def field(self, name: str) -> tuple[str, int]:
        return self._fields.get(_plain(name), ("", 0))

    def split(
        self, cells: Collection[tuple[str, Any]], *, ignored: Collection[str] = ()
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """A row's fields, and the columns that gave none. Empty cells and `ignored` columns are in neither."""
        skipped = {_plain(name) for name in ignored}
        filled = [(name, value) for name, value in cells if value not in (None, "") and _plain(name) not in skipped]
        fields: dict[str, Any] = {}
        chosen: dict[str, str] = {}
        left_out = {}
        for name, value in sorted(filled, key=lambda cell: self.field(cell[0])[1]):
            field = self.field(name)[0]
            if field and field not in fields:
                fields[field], chosen[field] = value, name
            elif not field or value != fields[field]:
                if any(guard.field == field and not guard.only_if_missing for guard in self.safeguards):
                    raise FormatError(f'the columns "{chosen[field]}" and "{name}" disagree')
                left_out[name] = value
        return fields, left_out

    def check_left_out(self, fields: Collection[str], left_out: Mapping[str, Any]) -> None:
        for column, cell in left_out.items():
            if self.field(column)[0]:
                continue
            for guard in self.safeguards:
                if guard.only_if_missing and guard.field in fields:
                    continue
                if any(guard.resembles(_words(name), value) for name, value in _leaves(column, cell)):
                    raise UnreadColumnError(
                        f'The column "{column}" looks like {guard.meaning}, but would be left out. '
                        f'Rename it to {guard.field}, or pass --ignore-column "{column}".'
                    )

    def __str__(self) -> str:
        return " and ".join(f"{'an' if name[0] in 'aeio' else 'a'} {name}" for name in self.required)


@lru_cache(1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).lower())


@lru_cache(1024)
def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """The cell, and those of any objects inside it."""
    if isinstance(value, dict):
        yield name, ""
        for inner in value.items():
            yield from _leaves(*inner)
    elif value not in (None, "", []):
        yield name, str(value)[:100]
