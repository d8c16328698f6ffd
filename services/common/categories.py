"""Tells a misspelt category in a filter from one that merely has no articles."""

from collections.abc import Sequence
from contextlib import suppress

import orjson

from services.common.errors import InvalidError, UnavailableError
from services.common.peers import Peers


async def require_known(names: Sequence[str], peers: Peers, *, field: str = "category") -> None:
    """The classifier is done without if it is down."""
    if names:
        with suppress(UnavailableError):
            reply = orjson.loads(await peers.call("classifier", "GET", "/v1/categories", seconds=2))
            known = [category["name"] for category in reply["items"]]
            for name in names:
                if name.casefold() not in map(str.casefold, known):
                    raise InvalidError(f'unknown category "{name}"; choose from {", ".join(known)}', field=field)
