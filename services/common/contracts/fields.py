"""The field types that the public API is written in."""

import re
from collections.abc import Callable, Set
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)

from services.common import clock
from services.common.contracts.patterns import with_message

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

MAX_BATCH = 10_000
MAX_ID_LENGTH = 256
MAX_BODY_BYTES = 64 * 2**20
MAX_BROWSER_BODY_BYTES = 2**20
MAX_JSON_VALUES = 500_000
MAX_JSON_DEPTH = 32

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DATETIME = TypeAdapter(datetime)
_EARLIEST = datetime(1000, 1, 1, tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def _storable(value: Any) -> Any:
    # PostgreSQL refuses NUL, and half an emoji (a text cut short) cannot be encoded.
    return _UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _seconds(value: Any) -> float:
    # A number is seconds wherever it can be, as a stored time is. pydantic takes those after 2603 for milliseconds.
    number = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
    if type(number) in (float, int) and _EARLIEST <= number <= _LATEST:
        return float(number)
    try:
        moment = _DATETIME.validate_python(value)
    except ValidationError:
        raise ValueError("should be an ISO 8601 time, such as 2026-03-01T09:30:00Z") from None
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if seconds < _EARLIEST:
        raise ValueError("should be between the years 1000 and 9999")
    # The last day of 9999 stands for "never", and in a western zone it ends after UTC's last date.
    return min(seconds, _LATEST)


PRINTABLE = with_message(r"^[^\x00-\x1f\x7f-\x9f]*$", "printable text")

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH, pattern=PRINTABLE, coerce_numbers_to_str=True)]
# Give a length with `Annotated[str, Field(max_length=…), STORABLE]`, so that the limit is checked natively.
STORABLE = BeforeValidator(_storable)
Text = Annotated[str, STORABLE]
# Seconds since the epoch in code and SQL, ISO 8601 on the wire. A time with no zone is UTC.
Time = Annotated[
    float,
    BeforeValidator(_seconds),
    PlainSerializer(clock.iso, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


class ApiModel(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


# For a request's model: the fields by which each reply that it accepts is recognised, and all that reply's fields.
_ACCEPTED_REPLIES: dict[type[BaseModel] | None, list[tuple[set[str], set[str]]]] = {}


def accepted_as(request: type[BaseModel], *, in_part: bool = False) -> Callable[[type[M]], type[M]]:
    """Marks a reply that a caller may edit and send back as `request`, which then ignores the reply's other fields.

    The reply must come back whole, so that a caller who sends one such field alone learns that it does nothing.
    """

    def mark(reply: type[M]) -> type[M]:
        required = {name for name, field in reply.model_fields.items() if field.is_required() and not in_part}
        _ACCEPTED_REPLIES.setdefault(request, []).append(
            (required - set(request.model_fields), {*reply.model_fields, *reply.model_computed_fields})
        )
        return reply

    return mark


def returned_fields(request: type[BaseModel] | None, given: Set[str]) -> set[str]:
    """The fields of the replies that a body with these names is a copy of."""
    return {name for marks, names in _ACCEPTED_REPLIES.get(request, ()) if marks <= given for name in names}


class Page(ApiModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = None
    """Pass it as `cursor` for the next page; null on the last one."""
