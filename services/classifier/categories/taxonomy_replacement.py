"""Replacing the categories, and telling the other services which new one takes over from which old one."""

from collections import Counter

from sqlalchemy import Connection, delete, insert

from services.classifier import store
from services.classifier.categories.taxonomy import Category, Taxonomy, default_taxonomy
from services.classifier.models import Replacement
from services.classifier.tables import renames, taxonomies
from services.common.categories import category_key
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert


def replace_taxonomy(connection: Connection, old: Taxonomy, own: Taxonomy | None) -> Replacement:
    """Store the site's own taxonomy, or return to the default one if `own` is None."""
    new = own or default_taxonomy()
    connection.execute(delete(taxonomies))
    version = store.increment(connection, store.RETRAINS_REQUESTED)
    if own:
        connection.execute(insert(taxonomies).values(version=version, scheme=own.model_dump()))

    successors = {each.name: _successor(each, new) for each in old.items if each.name not in new.names}
    # Readers keep a name that was dropped earlier, so a later taxonomy can still claim it.
    claimed = {name: each.name for each in new.items for name in each.formerly if not old.named(name)}
    moved = {name: successor for name, successor in (successors | claimed).items() if successor}
    merged = _merged(moved, old)
    if moved:
        numbers = next_sequence_numbers(connection, renames, len(moved))
        rows = [
            {"id": name, "successor": moved[name], "merged": name in merged, "seq": next(numbers)} for name in moved
        ]
        upsert(connection, renames, rows)
    return Replacement.of(new, moved=moved, merged=merged, dropped=[name for name in successors if name not in moved])


def _merged(moved: dict[str, str], old: Taxonomy) -> list[str]:
    """Those whose successor was a category already, or takes over from others too. A new spelling is no merge."""
    arrivals = Counter(moved.values())
    return [
        name
        for name, successor in moved.items()
        if category_key(name) != category_key(successor) and (old.has(successor) or arrivals[successor] > 1)
    ]


def _successor(category: Category, new: Taxonomy) -> str | None:
    """The new category that has or claims its name, or else the single one that it had itself replaced."""
    sources = {source for name in category.formerly if (source := new.named(name))}
    return new.named(category.name) or (sources.pop() if len(sources) == 1 else None)
