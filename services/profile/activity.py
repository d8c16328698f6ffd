"""Events, and the summaries that change with them: each reader's traces and clicks, and each article's tally."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import JSON, BindParameter, Connection, Select, bindparam, column, delete, func, select, update

from services.common import clock
from services.common.changes import take_numbers
from services.common.database import insert_into, upsert
from services.common.wire import MAX_BATCH
from services.profile import clicks, store
from services.profile.tables import classifications, events, readers, tallies, traces
from services.ranking import tally
from services.ranking.behaviour import Action, list_key, trace

Pair = tuple[str, str]
"""A reader and an article."""

_ACTION = [events.c[name] for name in ("article", "type", "at", "seconds", "rating", "list_id")]
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_TALLIES = select(tallies).where(tallies.c.id.in_(_IDS))
_OWNERS = select(readers.c.id, readers.c.reset_at, readers.c.version).where(readers.c.id.in_(_IDS))
_CATEGORIES = select(classifications.c.id, classifications.c.categories).where(classifications.c.id.in_(_IDS))


def record(
    connection: Connection,
    batch: Sequence[Mapping[str, Any]],
    *,
    counts: Callable[[str, str, str], bool] = lambda reader, article, kind: True,
) -> set[tuple[str, str]]:
    """Store rows of `events`, and return the reader and id of the new ones. `counts` can keep one off the tallies."""
    store.touch(connection, {event["reader"] for event in batch})
    insert = insert_into(connection, events).values(arrived_at=clock.now()).on_conflict_do_nothing()
    new = connection.execute(insert.returning(events.c.reader, events.c.id, *_ACTION), batch).all()
    actions = _retrace(connection, {(event.reader, event.article) for event in new})
    clicks.count(connection, new, actions)

    views = [event for event in new if event.type == "shown"]
    lengths = Counter(list_key(view.reader, view.list_id, view.at) for view in views)
    views = [view for view in views if counts(view.reader, view.article, "shown")]
    gains = [(view.article, view.at, 1, 1 / lengths[list_key(view.reader, view.list_id, view.at)], 0) for view in views]
    for pair, count in Counter((event.reader, event.article) for event in new if event.type == "read").items():
        reads = [action.at for action in actions[pair] if action.kind == "read"]
        if len(reads) == count and counts(*pair, "read"):  # a reader counts once, however often they come back
            gains.append((pair[1], min(reads), 0, 0, 1))
    _tally(connection, gains)
    return {(event.reader, event.id) for event in new}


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
    """Follow the classifier in the traces of these articles, which readers may have met before it did."""
    acted = traces.c.article.in_(categories) & (traces.c.at != 0)
    rows = connection.execute(select(traces.c.reader, traces.c.article, traces.c.categories).where(acted))
    if stale := [row for row in rows if row.categories != categories[row.article]]:
        store.mark_changed(connection, {row.reader for row in stale})
        connection.execute(
            update(traces).where(traces.c.article == bindparam("id"), traces.c.at != 0),
            [{"id": article, "categories": categories[article]} for article in {row.article for row in stale}],
        )


def move(connection: Connection, article: str, successor: str) -> None:
    """An article has a new id, and keeps its clicks."""
    moved = update(events).where(events.c.article == article).values(article=successor).returning(events.c.reader)
    if its_readers := connection.scalars(moved).all():
        store.mark_changed(connection, set(its_readers))
        connection.execute(delete(traces).where(traces.c.article == article))
        retrace(connection, {(reader, successor) for reader in its_readers})
    if old := connection.execute(select(tallies).where(tallies.c.id == article)).first():
        _add_counts(connection, {article: -np.array(old.counts), successor: np.array(old.counts)}, old.at)


def retrace(connection: Connection, pairs: Collection[Pair]) -> None:
    """Sum these up again, after their events were moved or deleted."""
    listed = list(pairs)
    for start in range(0, len(listed), MAX_BATCH):
        some = listed[start : start + MAX_BATCH]
        if emptied := set(some).difference(_retrace(connection, some)):
            pair = (traces.c.reader == bindparam("who"), traces.c.article == bindparam("what"))
            connection.execute(delete(traces).where(*pair), [{"who": who, "what": what} for who, what in emptied])


def _retrace(connection: Connection, pairs: Collection[Pair]) -> dict[Pair, list[Action]]:
    actions = actions_on(connection, pairs)
    owners = {row.id: row for row in connection.execute(_OWNERS, {"ids": list({reader for reader, _ in pairs})})}
    summed = {pair: trace(its, reset_at=owners[pair[0]].reset_at or -np.inf) for pair, its in actions.items()}
    acted_on = {each.article for each in summed.values() if each.at}
    categories = dict(connection.execute(_CATEGORIES, {"ids": list(acted_on)}).all() if acted_on else ())
    rows = [each._asdict() | {"reader": who, "version": owners[who].version} for (who, _), each in summed.items()]
    # A purged article's trace keeps the categories that it has.
    upsert(connection, traces, [row for row in rows if row["article"] not in categories])
    known = [row | {"categories": categories[row["article"]]} for row in rows if row["article"] in categories]
    upsert(connection, traces, known)
    return actions


def _tally(connection: Connection, gains: Sequence[tuple[str, float, float, float, float]]) -> None:
    """Each gain is an article, a time, and the views, exposure and reads to add."""
    if gains:
        numbers = np.array([gain[1:] for gain in gains])
        latest = float(numbers[:, 0].max())
        counts: defaultdict[str, Any] = defaultdict(float)
        for gain, faded in zip(gains, tally.faded(numbers[:, 1:, None], latest - numbers[:, :1, None]), strict=True):
            counts[gain[0]] += faded
        _add_counts(connection, counts, latest)


def _add_counts(connection: Connection, gains: Mapping[str, tally.Counts], at: float) -> None:
    held = {row.id: row for row in connection.execute(_TALLIES, {"ids": list(gains)})}
    rows = []
    for (article, counts), seq in zip(gains.items(), take_numbers(connection, tallies, len(gains)), strict=True):
        latest = at
        if row := held.get(article):
            latest = max(at, row.at)
            counts = tally.faded(counts, latest - at) + tally.faded(np.array(row.counts), latest - row.at)
        rows.append({"id": article, "at": latest, "counts": counts.tolist(), "seq": seq})
    upsert(connection, tallies, rows)
