"""Stores events, and updates what is derived from them: interaction summaries, click rates and article counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from more_itertools import chunked
from sqlalchemy import JSON, BindParameter, Connection, Select, bindparam, column, delete, func, select, update

from services.common import clock
from services.common.contracts.fields import MAX_BATCH
from services.common.db.database import insert_into, upsert
from services.profile.events import article_counts, click_rates
from services.profile.events.article_counts import CountIncrement
from services.profile.readers import store
from services.profile.tables import classifications, events, interactions, readers
from services.ranking.readers.interactions import Action, list_key, summarise

Pair = tuple[str, str]
"""A reader and an article."""
CountFilter = Callable[[str, str, str], bool]
"""Whether a reader's event on an article, of some type, is added to the article's counts."""

_ACTION = [events.c[name] for name in ("article", "type", "at", "seconds", "rating", "list_id")]
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_OWNERS = select(readers.c.id, readers.c.reset_at, readers.c.version).where(readers.c.id.in_(_IDS))
_CATEGORIES = select(classifications.c.id, classifications.c.categories).where(classifications.c.id.in_(_IDS))


def record(
    connection: Connection, batch: Sequence[Mapping[str, Any]], *, counts: CountFilter = lambda *_: True
) -> set[tuple[str, str]]:
    """Store rows of `events`, and return the reader and id of the new ones."""
    store.touch(connection, {event["reader"] for event in batch})
    insert = insert_into(connection, events).values(arrived_at=clock.now()).on_conflict_do_nothing()
    new = connection.execute(insert.returning(events.c.reader, events.c.id, *_ACTION), batch).all()
    actions = _summarise(connection, {(event.reader, event.article) for event in new})
    click_rates.count(connection, new, actions)
    article_counts.add(connection, [*_views(new, counts), *_first_reads(new, actions, counts)])
    return {(event.reader, event.id) for event in new}


def _views(new: Sequence[Any], counts: CountFilter) -> list[CountIncrement]:
    views = [
        (reader, article, at, list_key(reader, list_id, at))
        for reader, _, article, kind, at, _, _, list_id in new
        if kind == "shown"
    ]
    lengths = Counter(view[-1] for view in views)
    return [
        CountIncrement(article, at, views=1, exposure=1 / lengths[key])
        for reader, article, at, key in views
        if counts(reader, article, "shown")
    ]


def _first_reads(
    new: Sequence[Any], actions: Mapping[Pair, list[Action]], counts: CountFilter
) -> Iterator[CountIncrement]:
    """A reader counts once, however often they come back."""
    for pair, count in Counter((reader, article) for reader, _, article, kind, *_ in new if kind == "read").items():
        reads = [action.at for action in actions[pair] if action.kind == "read"]
        if len(reads) == count and counts(*pair, "read"):
            yield CountIncrement(pair[1], min(reads), reads=1)


def actions_on(connection: Connection, pairs: Collection[Pair]) -> dict[Pair, list[Action]]:
    actions: defaultdict[Pair, list[Action]] = defaultdict(list)
    for row in connection.execute(_of_pairs(connection.dialect.name), {"pairs": list(pairs)}).all():
        actions[row[0], row[1]].append(Action(*row[1:]))
    return actions


@cache
def _of_pairs(dialect: str) -> Select[*tuple[Any, ...]]:
    """The pairs go in as one JSON array, since SQLite uses no index for a list of tuples."""
    elements = func.json_each if dialect == "sqlite" else func.json_array_elements
    pair = elements(bindparam("pairs", type_=JSON)).table_valued(column("value", JSON))
    reader, article = (pair.c.value[place].as_string() for place in (0, 1))
    wanted = (events.c.reader == reader) & (events.c.article == article)
    return select(events.c.reader, *_ACTION).join_from(pair, events, wanted)


def recategorise(connection: Connection, categories: Mapping[str, Mapping[str, float]]) -> None:
    """Update the categories in these articles' interaction summaries. Events may arrive before a classification."""
    acted = interactions.c.article.in_(categories) & (interactions.c.at != 0)
    rows = connection.execute(
        select(interactions.c.reader, interactions.c.article, interactions.c.categories).where(acted)
    )
    if stale := [row for row in rows if row.categories != categories[row.article]]:
        store.mark_changed(connection, {row.reader for row in stale})
        connection.execute(
            update(interactions).where(interactions.c.article == bindparam("id"), interactions.c.at != 0),
            [{"id": article, "categories": categories[article]} for article in {row.article for row in stale}],
        )


def move(connection: Connection, article: str, successor: str) -> None:
    """An article has a new id, and keeps its clicks."""
    interacted = select(interactions.c.reader).where(interactions.c.article == article)
    if its_readers := connection.scalars(interacted).all():
        theirs = events.c.reader.in_(interacted), events.c.article == article
        connection.execute(update(events).where(*theirs).values(article=successor))
        store.mark_changed(connection, its_readers)
        connection.execute(delete(interactions).where(interactions.c.article == article))
        resummarise(connection, {(reader, successor) for reader in its_readers})
    article_counts.move(connection, article, successor)


def resummarise(connection: Connection, pairs: Collection[Pair]) -> None:
    """Rebuild these pairs' interaction summaries, after their events were moved or deleted."""
    for some in chunked(pairs, MAX_BATCH):
        if emptied := set(some).difference(_summarise(connection, some)):
            pair = (interactions.c.reader == bindparam("who"), interactions.c.article == bindparam("what"))
            connection.execute(delete(interactions).where(*pair), [{"who": who, "what": what} for who, what in emptied])


def _summarise(connection: Connection, pairs: Collection[Pair]) -> dict[Pair, list[Action]]:
    actions = actions_on(connection, pairs)
    owners = {row.id: row for row in connection.execute(_OWNERS, {"ids": list({reader for reader, _ in pairs})})}
    summed = {pair: summarise(its, reset_at=owners[pair[0]].reset_at or -np.inf) for pair, its in actions.items()}
    acted_on = {each.article for each in summed.values() if each.at}
    categories = dict(connection.execute(_CATEGORIES, {"ids": list(acted_on)}).all() if acted_on else ())
    rows = [each._asdict() | {"reader": who, "version": owners[who].version} for (who, _), each in summed.items()]
    # The summary for a purged article keeps the categories that it has.
    upsert(connection, interactions, [row for row in rows if row["article"] not in categories])
    known = [row | {"categories": categories[row["article"]]} for row in rows if row["article"] in categories]
    upsert(connection, interactions, known)
    return actions
