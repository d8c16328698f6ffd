"""Where a page ended, in a form that callers pass back without reading."""

import base64
from typing import TypeVar

from pydantic import TypeAdapter

from services.common.errors import InvalidError

T = TypeVar("T")


def write_cursor(shape: TypeAdapter[T], place: T) -> str:
    return base64.urlsafe_b64encode(shape.dump_json(place)).decode().rstrip("=")


def read_cursor(shape: TypeAdapter[T], cursor: str) -> T:
    try:
        return shape.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InvalidError("should be the `next_cursor` of the previous page, unchanged", field="cursor") from None
