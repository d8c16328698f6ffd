"""Looking up many rows at once."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from more_itertools import chunked
from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam

AnySelect = Select[*tuple[Any, ...]]

# Well under the number of values that either database binds in one statement.
MAX_BOUND_VALUES = 5000


def select_in(
    connection: Connection, query: AnySelect, key: ColumnElement[Any], values: Iterable[Any], **parameters: Any
) -> list[Row[*tuple[Any, ...]]]:
    """The query's rows whose `key` is one of `values`."""
    narrowed = _narrowed(query, key)
    results = (
        connection.execute(narrowed, {"among": chunk, **parameters}) for chunk in chunked(set(values), MAX_BOUND_VALUES)
    )
    return [row for result in results for row in result.all()]


# Building a statement takes longer than running a small one, so a query that is kept in a constant is built once.
@lru_cache(256)
def _narrowed(query: AnySelect, key: ColumnElement[Any]) -> AnySelect:
    return query.where(key.in_(bindparam("among", expanding=True)))
