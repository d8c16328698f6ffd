"""Category names, as people spell them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache

import orjson

from services.common.contracts.topics import RenameChange
from services.common.errors import InvalidError, UnavailableError
from services.common.http.client import ServiceClient


@lru_cache(maxsize=1024)
def category_key(name: str) -> str:
    """The same for every spelling of a name: "Life Style", "lifestyle" and "life-style"."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold().replace("&", "and"))


async def require_known(names: Sequence[str], service_client: ServiceClient, *, field: str = "category") -> None:
    """Tells a misspelt category from one that merely has no articles. The classifier is done without if it is down."""
    if names:
        with suppress(UnavailableError):
            reply = orjson.loads(await service_client.call("classifier", "GET", "/v1/categories", seconds=2))
            known = [category["name"] for category in reply["items"]]
            for name in names:
                if category_key(name) not in map(category_key, known):
                    raise InvalidError(f'unknown category "{name}"; choose from {", ".join(known)}', field=field)


def successors(changes: Sequence[RenameChange]) -> Callable[[str], str]:
    """What any category is called after the changes."""

    @cache
    def successor(name: str) -> str:
        for change in changes:
            name = change.successor if category_key(name) == category_key(change.id) else name
        return name

    return successor
