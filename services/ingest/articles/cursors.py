"""Opaque pagination cursors, which record where a page of results ended."""

import base64
from typing import TypeVar

from pydantic import TypeAdapter

from services.common.errors import InvalidError

T = TypeVar("T")


def write_cursor(adapter: TypeAdapter[T], position: T) -> str:
    return base64.urlsafe_b64encode(adapter.dump_json(position)).decode().rstrip("=")


def read_cursor(adapter: TypeAdapter[T], cursor: str) -> T:
    try:
        return adapter.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InvalidError("should be the `next_cursor` of the previous page, unchanged", field="cursor") from None
