"""Category names: comparing their spellings, validating them against the classifier's, and following renames."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import orjson

from services.common.contracts.topics import RenameChange
from services.common.errors import InvalidError, UnavailableError
from services.common.http.client import ServiceClient

_LIST_CATEGORIES = ("classifier", "GET", "/v1/categories")


@lru_cache(maxsize=1024)
def category_key(name: str) -> str:
    """The same for every spelling of a name: "Life Style", "lifestyle" and "life-style"."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold().replace("&", "and"))


async def require_known(names: Sequence[str], service_client: ServiceClient, *, field: str = "category") -> None:
    """Tells a misspelt category from one that merely has no articles. With the classifier down, any name passes."""
    if names:
        with suppress(UnavailableError):
            _validate(names, await service_client.call(*_LIST_CATEGORIES, seconds=2), field)


def require_known_blocking(names: Iterable[str], service_client: ServiceClient, *, field: str) -> list[str] | None:
    """The same check, for a thread. Returns all the classifier's names, or None if it is down."""
    with suppress(UnavailableError):
        return _validate(names, service_client.call_blocking(*_LIST_CATEGORIES, timeout=5), field)
    return None


def _validate(names: Iterable[str], reply: bytes, field: str) -> list[str]:
    """Raises for the first name that is not in the classifier's reply, and returns the names that are in the reply."""
    known = [category["name"] for category in orjson.loads(reply)["items"]]
    keys = set(map(category_key, known))
    for name in names:
        if category_key(name) not in keys:
            raise InvalidError(f'unknown category "{name}"; choose from {", ".join(known)}', field=field)
    return known


def not_among(names: Iterable[str], categories: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names that are not those of these items of `GET /v1/categories`. With no items, nothing is known."""
    keys = {category_key(category["name"]) for category in categories}
    return [name for name in names if keys and category_key(name) not in keys]


def successors(changes: Sequence[RenameChange], *, through_merges: bool) -> Callable[[str], str]:
    """What any category is called after the changes.

    Weights can be added up, so they go through merges. What selects articles does not, as it would select more.
    """
    followed = [change for change in changes if through_merges or not change.merged]

    @cache
    def successor(name: str) -> str:
        for change in followed:
            name = change.successor if category_key(name) == category_key(change.id) else name
        return name

    return successor
