"""Checks category names against the classifier's, which a newsroom may have replaced."""

from collections import defaultdict
from collections.abc import Mapping

import orjson
from sqlalchemy import select

from services.common.categories import category_key
from services.common.context import ServiceContext
from services.common.errors import InvalidError, UnavailableError
from services.profile.tables import classifications

_PATIENCE = 5.0


def with_known_names(weights: Mapping[str, float], context: ServiceContext) -> dict[str, float]:
    """The same weights, with "lifestyle" spelled "Life Style"."""
    names, complete = _names(context)
    known = {category_key(name): name for name in names}
    spelled: dict[str, float] = defaultdict(float)
    for name, weight in weights.items():
        if complete and category_key(name) not in known:
            raise InvalidError(f'unknown category "{name}"; choose from {", ".join(names)}', field="categories")
        spelled[known.get(category_key(name), name)] += weight
    return spelled


def _names(context: ServiceContext) -> tuple[list[str], bool]:
    """The names, and whether they are all there are. With the classifier down, they are those of the articles."""
    try:
        reply = context.service_client.call_blocking("classifier", "GET", "/v1/categories", timeout=_PATIENCE)
    except UnavailableError:
        with context.database.read() as connection:
            return list(connection.scalars(select(classifications.c.top_category).distinct())), False
    return [category["name"] for category in orjson.loads(reply)["items"]], True
