"""Moves readers from a category that a newsroom has replaced to the one that took over from it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from services.common.categories import successors
from services.common.contracts.topics import RenameChange
from services.profile.readers import store
from services.profile.tables import ratings, readers

_STATED = select(readers.c.id, readers.c.typed, readers.c.rated, readers.c.follows, readers.c.mutes)


def rename(connection: Connection, changes: list[RenameChange]) -> None:
    """Renames categories in what readers stated. Those in their summaries change as articles are reclassified."""
    successor, new_name = successors(changes, through_merges=True), successors(changes, through_merges=False)
    moved: list[dict[str, Any]] = []
    for reader, *stated in connection.execute(_STATED).yield_per(1000):
        typed, rated = (_summed(weights, successor) for weights in stated[:2])
        follows, mutes = (_renamed(subjects, new_name) for subjects in stated[2:])
        if [typed, rated, follows, mutes] != stated:
            moved.append({"reader": reader, "typed": typed, "rated": rated, "follows": follows, "mutes": mutes})
    if moved:
        connection.execute(update(readers).where(readers.c.id == bindparam("reader")), moved)
    store.mark_changed(connection, [row["reader"] for row in moved])
    for name in connection.scalars(select(ratings.c.category).distinct()).all():
        if successor(name) != name:
            connection.execute(update(ratings).where(ratings.c.category == name).values(category=successor(name)))


def _summed(weights: Mapping[str, float], successor: Callable[[str], str]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    for name, weight in weights.items():
        sums[successor(name)] += weight
    return sums


def _renamed(subjects: list[list[str]], successor: Callable[[str], str]) -> list[list[str]]:
    renamed = ((kind, successor(name) if kind == "category" else name) for kind, name in subjects)
    return [list(subject) for subject in dict.fromkeys(renamed)]
