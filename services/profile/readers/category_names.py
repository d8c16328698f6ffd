"""Spells the categories that a reader names as the classifier does."""

from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import select

from services.common.categories import category_key, require_known_blocking
from services.common.context import ServiceContext
from services.profile.tables import classifications


def with_known_names(weights: Mapping[str, float], context: ServiceContext) -> dict[str, float]:
    """The same weights, with "lifestyle" spelled "Life Style".

    While the classifier is down, no name is refused, and the spellings are those of our classified articles.
    """
    names = require_known_blocking(weights, context.service_client, field="categories")
    if names is None:
        with context.database.read() as connection:
            names = list(connection.scalars(select(classifications.c.top_category).distinct()))
    known = {category_key(name): name for name in names}
    spelled: dict[str, float] = defaultdict(float)
    for name, weight in weights.items():
        spelled[known.get(category_key(name), name)] += weight
    return spelled
