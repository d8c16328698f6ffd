"""Stores events, and updates what is derived from them: interaction summaries, click rates and article counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from more_itertools import chunked
from sqlalchemy import (
    JSON,
    BindParameter,
    Connection,
    Select,
    bindparam,
    case,
    column,
    delete,
    func,
    literal_column,
    select,
    update,
)

from services.common import clock
from services.common.contracts.fields import MAX_BATCH
from services.common.db.database import insert_into, upsert
from services.profile.events import article_counts, click_rates, read_times
from services.profile.events.article_counts import CountIncrement
from services.profile.events.read_times import Read, ReadTimes
from services.profile.readers import released, store
from services.profile.tables import events, interactions, readers
from services.ranking.readers.interactions import Action, list_key, summarise

Pair = tuple[str, str]
"""A reader and an article."""
CountFilter = Callable[[str, str, str], bool]
"""Whether a reader's event on an article, of some type, is added to the article's counts."""

# Stands in for the id of a list that we did not serve, so that such an event is never taken for one of a real list.
_UNVERIFIED = "\t"
_LIST_ID = case((events.c.verified, events.c.list_id), else_=literal_column(f"'{_UNVERIFIED}'")).label("list_id")
_ACTION = [*events.c["article", "type", "at", "seconds", "rating"], _LIST_ID]
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_OWNERS = select(readers.c.id, readers.c.reset_at, readers.c.version).where(readers.c.id.in_(_IDS))


def record(
    connection: Connection, batch: Sequence[Mapping[str, Any]], *, counts: CountFilter = lambda *_: True
) -> set[tuple[str, str]]:
    """Store rows of `events`, and return the reader and id of the new ones."""
    store.touch(connection, {event["reader"] for event in batch})
    insert = insert_into(connection, events).values(arrived_at=clock.now()).on_conflict_do_nothing()
    new = connection.execute(insert.returning(events.c.reader, events.c.id, *_ACTION), batch).all()
    actions = _summarise(connection, {(event.reader, event.article) for event in new})
    click_rates.count(connection, new, actions)
    article_counts.add(connection, [*_views(new, counts), *_count_reads(connection, new, actions, counts)])
    return {(event.reader, event.id) for event in new}


def _views(new: Sequence[Any], counts: CountFilter) -> list[CountIncrement]:
    views = [
        (reader, article, at, list_key(reader, list_id, at))
        for reader, _, article, kind, at, _, _, list_id in new
        if kind == "shown" and list_id != _UNVERIFIED
    ]
    lengths = Counter(view[-1] for view in views)
    return [
        CountIncrement(article, at, views=1, exposure=1 / lengths[key])
        for reader, article, at, key in views
        if counts(reader, article, "shown")
    ]


def _count_reads(
    connection: Connection, new: Sequence[Any], actions: Mapping[Pair, list[Action]], counts: CountFilter
) -> list[CountIncrement]:
    """A reader counts once, however often they come back: from their first read, and in a window by their latest."""
    arrived: defaultdict[Pair, Counter[Read]] = defaultdict(Counter)
    for reader, _, article, kind, at, *_ in new:
        if kind == "read":
            arrived[reader, article][Read(article, at)] += 1
    before = {pair: max(Counter(_reads(actions[pair])) - reads, default=None) for pair, reads in arrived.items()}
    times = ReadTimes(connection, filter(None, [*before.values(), *map(max, arrived.values())]))
    first_reads = []
    for pair, reads in arrived.items():
        earlier, latest = before[pair], max(reads)
        if earlier is None:
            if counts(*pair, "read"):
                first_reads.append(CountIncrement(*min(reads), reads=1))
                times.add(latest)
        elif latest > earlier and (times.discard(earlier) or counts(*pair, "read")):
            times.add(latest)
    times.save()
    return first_reads


def _reads(actions: Iterable[Action]) -> list[Read]:
    return [Read(action.article, action.at) for action in actions if action.kind == "read"]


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
        read_times.move(connection, _latest_reads(connection, interacted, article, successor), successor)
        theirs = events.c.reader.in_(interacted), events.c.article == article
        connection.execute(update(events).where(*theirs).values(article=successor))
        store.mark_changed(connection, its_readers)
        connection.execute(delete(interactions).where(interactions.c.article == article))
        resummarise(connection, {(reader, successor) for reader in its_readers})
    article_counts.move(connection, article, successor)


def _latest_reads(connection: Connection, among: Select[Any], *articles: str) -> list[list[Read]]:
    """For each of some readers, their latest read of each of the articles that they have read."""
    pair = events.c.reader, events.c.article
    wanted = events.c.reader.in_(among), events.c.article.in_(articles), events.c.type == "read"
    latest: defaultdict[str, list[Read]] = defaultdict(list)
    for reader, article, at in connection.execute(select(*pair, func.max(events.c.at)).where(*wanted).group_by(*pair)):
        latest[reader].append(Read(article, at))
    return list(latest.values())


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
    categories = released.categories_of(connection, acted_on)
    rows = [each._asdict() | {"reader": who, "version": owners[who].version} for (who, _), each in summed.items()]
    # The summary for a purged article keeps the categories that it has.
    upsert(connection, interactions, [row for row in rows if row["article"] not in categories])
    known = [row | {"categories": categories[row["article"]]} for row in rows if row["article"] in categories]
    upsert(connection, interactions, known)
    return actions
