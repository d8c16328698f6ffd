"""Short keys for long values, and looking many of them up at once."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from more_itertools import chunked
from sqlalchemy import ColumnElement, Connection, Row, Select

# Well under the number of values that either database binds in one statement.
AT_ONCE = 5000


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def look_up(
    connection: Connection, query: Select[*tuple[Any, ...]], key: ColumnElement[Any], values: Iterable[Any]
) -> list[Row[*tuple[Any, ...]]]:
    """The query's rows whose `key` is one of `values`."""
    chunks = chunked(set(values), AT_ONCE)
    return [row for chunk in chunks for row in connection.execute(query.where(key.in_(chunk))).all()]
