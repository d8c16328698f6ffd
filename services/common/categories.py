"""Category names, as people spell them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import orjson

from services.common.errors import InvalidError, UnavailableError
from services.common.peers import Peers


@lru_cache(maxsize=1024)
def category_key(name: str) -> str:
    """The same for every spelling of a name: "Life Style", "lifestyle" and "life-style"."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold().replace("&", "and"))


async def require_known(names: Sequence[str], peers: Peers, *, field: str = "category") -> None:
    """Tells a misspelt category from one that merely has no articles. The classifier is done without if it is down."""
    if names:
        with suppress(UnavailableError):
            reply = orjson.loads(await peers.call("classifier", "GET", "/v1/categories", seconds=2))
            known = [category["name"] for category in reply["items"]]
            for name in names:
                if category_key(name) not in map(category_key, known):
                    raise InvalidError(f'unknown category "{name}"; choose from {", ".join(known)}', field=field)
