"""Short keys for long values, and looking many of them up at once."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Select

T = TypeVar("T")

# Well under the number of values that either database binds in one statement.
_AT_ONCE = 5000


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def chunks(items: Iterable[T], size: int = _AT_ONCE) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def look_up(
    connection: Connection, query: Select[*tuple[Any, ...]], key: ColumnElement[Any], values: Iterable[Any]
) -> list[Row[*tuple[Any, ...]]]:
    """The query's rows whose `key` is one of `values`."""
    return [row for chunk in chunks(set(values)) for row in connection.execute(query.where(key.in_(chunk))).all()]
