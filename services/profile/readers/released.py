"""The classifications that readers may learn of. Anyone can name an id, so one under embargo has none yet."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from services.common import clock
from services.common.db.lookups import select_in
from services.profile.tables import articles, classifications

# A classification that arrives before its card waits for it, since the card may bring an embargo.
_RELEASED = (
    select(*classifications.c["id", "categories", "top_category"])
    .join(articles, articles.c.id == classifications.c.id)
    .where(func.coalesce(articles.c.embargo_until, 0) <= bindparam("now"))
)


def classifications_of(connection: Connection, ids: Collection[str]) -> dict[str, Row[Any]]:
    return {row.id: row for row in select_in(connection, _RELEASED, classifications.c.id, ids, now=clock.now())}


def categories_of(connection: Connection, ids: Collection[str]) -> dict[str, dict[str, float]]:
    return {article: row.categories for article, row in classifications_of(connection, ids).items()}
