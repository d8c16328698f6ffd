"""Following a category that a newsroom has replaced to the one that took over from it."""

from collections.abc import Callable, Sequence
from functools import cache

from services.common.categories import category_key
from services.common.topics import RenameChange


def successors(changes: Sequence[RenameChange]) -> Callable[[str], str]:
    """What any category is called after the changes."""

    @cache
    def successor(name: str) -> str:
        for change in changes:
            name = change.successor if category_key(name) == category_key(change.id) else name
        return name

    return successor
