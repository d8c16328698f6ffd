"""Checks the categories that a list is filtered by."""

from collections.abc import Sequence

from services.common.categories import category_key, require_known
from services.common.peers import Peers
from services.ranking.catalog import Catalog


async def check_categories(names: Sequence[str], catalog: Catalog, peers: Peers, *, field: str = "category") -> None:
    """The classifier is asked only about those that no article has had."""
    seen = {category_key(name) for name in catalog.category_codes.names} if names else ()
    await require_known([name for name in names if category_key(name) not in seen], peers, field=field)
