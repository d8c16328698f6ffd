"""Tells a misspelt category from one that merely has no articles."""

from collections.abc import Sequence
from contextlib import suppress

import orjson

from services.common.errors import InvalidError, UnavailableError
from services.common.peers import Peers
from services.ranking.catalog import Catalog


async def check_categories(names: Sequence[str], catalog: Catalog, peers: Peers, *, field: str = "category") -> None:
    """The classifier is asked only about those that no article has had, and is done without if it is down."""
    seen = {name.casefold() for name in catalog.category_codes.names} if names else ()
    if unseen := [name for name in names if name.casefold() not in seen]:
        with suppress(UnavailableError):
            reply = orjson.loads(await peers.call("classifier", "GET", "/v1/categories", seconds=2))
            known = [category["name"] for category in reply["items"]]
            for name in unseen:
                if name.casefold() not in map(str.casefold, known):
                    raise InvalidError(f'unknown category "{name}"; choose from {", ".join(known)}', field=field)
