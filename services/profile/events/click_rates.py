"""Views and reads by the kind of list that they came from, for hybrid's click rates. They are counted as they come."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import Connection, Insert, Integer, Select, bindparam, cast, delete, func, select

from services.common import clock
from services.common.auth.access import api_router
from services.common.contracts.readers import CLICKS_PATH, LIST_ID_DIGITS, MODEL_LABEL, ClicksQuery
from services.common.db.database import INSERTS
from services.common.http.app import ContextDep
from services.profile.tables import IS_GUEST, IS_TRUSTED, ORIGIN, list_views, readers
from services.ranking.experiments.ab_tests import Clicks, ClickSums
from services.ranking.readers.interactions import Action

router = api_router()

_KINDS_AT_ONCE = 3
_VIEW_TYPES = ("shown", "read")
_OUR_LIST = re.compile(rf"(.+)\.[0-9a-f]{{{LIST_ID_DIGITS}}}")
_NEXT_KIND = select(func.min(list_views.c.kind)).where(list_views.c.kind > bindparam("after"))


def count(
    connection: Connection, new: Sequence[Sequence[Any]], actions: Mapping[tuple[str, str], list[Action]]
) -> None:
    """Count new rows of `events`, given all the actions, old and new, of each of their readers on each article."""
    arrived: defaultdict[tuple[str, str, str], list[Action]] = defaultdict(list)
    for reader, _, article, kind, at, seconds, rating, list_id in new:
        if list_id and kind in _VIEW_TYPES:
            arrived[reader, article, list_id].append(Action(article, kind, at, seconds, rating, list_id))
    sums: defaultdict[tuple[str, str, float], list[int]] = defaultdict(lambda: [0, 0])
    for (reader, article, list_id), added in arrived.items():
        if ours := _OUR_LIST.fullmatch(list_id):
            now = [each for each in actions[reader, article] if each.list_id == list_id and each.kind in _VIEW_TYPES]
            before = list(Counter(now) - Counter(added)) if len(now) > len(added) else []
            # A click and the time spent are two events but one read, and a read shows that there was a view.
            for sign, seen in (1, now), (-1, before):
                for kind in _kinds_of(ours[1]) if seen else ():
                    counts = sums[kind, reader, _hour(min(each.at for each in seen))]
                    counts[0] += sign
                    counts[1] += sign * any(each.kind == "read" for each in seen)
    _add(connection, ((*key, *counts) for key, counts in sums.items()))


def _kinds_of(list_name: str) -> list[str]:
    """What a list counts towards: its placement and variant, and its model."""
    placement, mark, model = list_name.partition(MODEL_LABEL)
    return [kind for kind in (placement.removesuffix("."), mark + model) if kind]


def merge(connection: Connection, guest: str, reader: str) -> None:
    rows = connection.execute(delete(list_views).filter_by(reader=guest).returning(list_views)).all()
    _add(connection, ((row.kind, reader, row.hour_at, row.shown, row.reads) for row in rows))


def purge(connection: Connection, reader_ids: Collection[str], *, before: float) -> None:
    connection.execute(delete(list_views).where(list_views.c.reader.in_(reader_ids), list_views.c.hour_at < before))


@router.post(CLICKS_PATH)
def clicks_by_list(query: ClicksQuery, context: ContextDep) -> dict[str, Clicks]:
    histogram = _histogram(query)

    def of_kind(kind: str) -> Sequence[Any]:
        with context.database.read() as connection:
            return connection.execute(histogram, {"kind": kind}).all()

    with context.database.read() as connection:
        kinds = [kind for kind in _kinds(connection) if kind.partition(".")[0] in query.placements]
    with ThreadPoolExecutor(_KINDS_AT_ONCE) as pool:
        return {
            kind: _clicks(rows, query.max_views)
            for kind, rows in zip(kinds, pool.map(of_kind, kinds), strict=True)
            if rows
        }


def _histogram(query: ClicksQuery) -> Select[*tuple[Any, ...]]:
    """How many origins, with how many readers, had each number of views and reads. It is short, however many read."""
    views = list_views.c
    by_reader = (
        select(views.reader, func.sum(views.shown).label("shown"), func.sum(views.reads).label("reads"))
        .where(views.kind == bindparam("kind"), views.hour_at >= _hour(query.since), views.hour_at < query.until)
        .group_by(views.reader)
        .subquery()
    )
    reader, shown, reads = by_reader.c
    kind_of_origin = cast(IS_GUEST, Integer).label("is_guest"), cast(IS_TRUSTED, Integer).label("is_trusted")
    *counts, members = (
        select(func.sum(shown), func.sum(reads), *kind_of_origin, func.count())
        .join_from(by_reader, readers, readers.c.id == reader)
        .where(shown > 0, shown >= reads)
        .group_by(ORIGIN, *kind_of_origin)
        .subquery()
        .c
    )
    return select(*counts, func.count(), func.sum(members)).group_by(*counts)


def _clicks(histogram: Sequence[Any], max_views: int | None) -> Clicks:
    *counts, origins, members = np.array([list(map(int, row)) for row in histogram]).T
    shown, reads, is_guest, is_trusted = (np.repeat(each, origins) for each in counts)
    sums = ClickSums.of(shown, reads, is_guest > 0, is_trusted=is_trusted > 0, max_views=max_views)
    return Clicks(int(members.sum()), int(shown.sum()), int(reads.sum()), sums)


def _kinds(connection: Connection) -> Iterator[str]:
    kind: str | None = ""
    while kind := connection.scalar(_NEXT_KIND, {"after": kind}):
        yield kind


def _hour(moment: float) -> float:
    return moment // clock.HOUR * clock.HOUR


def _add(connection: Connection, rows: Iterable[tuple[Any, ...]]) -> None:
    if named := [dict(zip(list_views.c.keys(), row, strict=True)) for row in rows]:
        connection.execute(_adding(connection.dialect.name), named)


@cache
def _adding(dialect: str) -> Insert:
    insert = INSERTS[dialect](list_views)
    sums = {name: list_views.c[name] + insert.excluded[name] for name in ("shown", "reads")}
    return insert.on_conflict_do_update(index_elements=list(list_views.primary_key), set_=sums)
