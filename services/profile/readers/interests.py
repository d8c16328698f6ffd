"""A reader's profile as it stands: what they stated, and what their actions show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import JSON, BigInteger, Connection, Row, bindparam, cast, func, select

from services.common import clock
from services.common.contracts.readers import ReaderState, Stated
from services.common.db.lookups import AnySelect
from services.profile.events import event_store
from services.profile.readers import store
from services.profile.readers.models import ExplainedProfile, Influence, Profile, Subject
from services.profile.tables import articles, interactions, is_published, readers
from services.ranking.readers.interactions import (
    RETRACTIONS,
    InteractionSummary,
    as_columns,
    by_category,
    current_actions,
    evidence,
)
from services.ranking.readers.profile import StatedInterests, category_profile

MAX_INFLUENCES = 20
# Having been shown an article matters only while it may be shown again.
SHOWN_SPAN = 30 * clock.DAY

_SUMMARIES = select(*interactions.c[*InteractionSummary._fields, "categories"]).where(
    interactions.c.reader == bindparam("reader")
)
_CURRENT = _SUMMARIES.where((interactions.c.at != 0) | (interactions.c.shown_at > bindparam("shown_since")))
_ACTED = _SUMMARIES.where(interactions.c.at != 0)
_CHANGED = _SUMMARIES.where(interactions.c.version > bindparam("version"))
_UNKNOWN_READER = ReaderState(version=0, whole=True, stated=({}, {}, False, None), traces=(), follows=[], mutes=[])


class BehaviourEvidence:
    """One reader's interaction summaries, without those that are only views, and what they add up to now."""

    def __init__(self, connection: Connection, reader: str) -> None:
        self.rows = connection.execute(_ACTED, {"reader": reader}).all()
        self._columns, self._now = as_columns(self.rows), clock.now()
        self.evidence: NDArray[np.float64] = evidence(self._columns, self._now)
        self.behaviour = self._by_category(self.evidence)

    def categories(self, reader: Row[Any]) -> dict[str, float]:
        """The profile that it gives together with what the reader stated."""
        later = self._by_category(evidence(self._columns, self._now, after=reader.overridden_at))
        return category_profile(StatedInterests(*stated(reader)), self.behaviour, later).categories

    def _by_category(self, weights: NDArray[np.float64]) -> dict[str, float]:
        return by_category(weights, (row[-1] for row in self.rows), {})


def stated(reader: Row[Any]) -> Stated:
    return reader.typed, reader.rated, reader.typed_last, reader.overridden_at


def states_since(connection: Connection, known: Mapping[str, int]) -> dict[str, ReaderState]:
    """Of those readers who are no longer at the version given, what it takes to bring the caller's cache up to date."""
    states = {}
    # The versions come first: if a write lands in between, the caller merely gets the same summaries again next time.
    for row in connection.execute(_changed_readers(connection.dialect.name), {"known": known}).all():
        reader, version, rewritten = row[:3]
        if version is None:
            states[reader] = _UNKNOWN_READER
            continue
        whole = not rewritten <= known[reader] < version
        parameters = {"reader": reader, "version": known[reader]}
        found = _summaries_of(connection, reader) if whole else connection.execute(_CHANGED, parameters).all()
        states[reader] = ReaderState(
            version=version,
            whole=whole,
            stated=stated(row),
            traces=list(map(tuple, found)),
            follows=row.follows,
            mutes=row.mutes,
        )
    return states


@cache
def _changed_readers(dialect: str) -> AnySelect:
    """Every list waits for this. It is one fixed statement, and has no rows for the readers who have not changed."""
    pairs = func.json_each if dialect == "sqlite" else func.json_each_text
    known = pairs(bindparam("known", type_=JSON)).table_valued("key", "value")
    columns = readers.c["version", "rewritten", "follows", "mutes", "typed", "rated", "typed_last", "overridden_at"]
    return (
        select(known.c.key, *columns)
        .outerjoin_from(known, readers, readers.c.id == known.c.key)
        .where(func.coalesce(readers.c.version, 0) != cast(known.c.value, BigInteger))
    )


def _summaries_of(connection: Connection, reader: str) -> Sequence[Any]:
    return connection.execute(_CURRENT, {"reader": reader, "shown_since": clock.now() - SHOWN_SPAN}).all()


def profile_of(connection: Connection, reader: str) -> Profile:
    row, behaviour_evidence = store.reader_row(connection, reader), BehaviourEvidence(connection, reader)
    return Profile(id=reader, categories=behaviour_evidence.categories(row))


def explained(connection: Connection, reader: str) -> ExplainedProfile:
    row, behaviour_evidence = store.reader_row(connection, reader), BehaviourEvidence(connection, reader)
    return ExplainedProfile(
        id=reader,
        categories=behaviour_evidence.categories(row),
        typed=row.typed,
        rated=row.rated,
        behaviour=dict(Counter(behaviour_evidence.behaviour).most_common()),
        influences=_influences(connection, reader, behaviour_evidence),
        follows=[Subject(kind=kind, name=name) for kind, name in row.follows],
        mutes=[Subject(kind=kind, name=name) for kind, name in row.mutes],
    )


def _influences(connection: Connection, reader: str, behaviour_evidence: BehaviourEvidence) -> list[Influence]:
    strongest = np.argsort(-np.abs(behaviour_evidence.evidence))[:MAX_INFLUENCES]
    weighed = [
        (behaviour_evidence.rows[place], behaviour_evidence.evidence[place])
        for place in strongest
        if behaviour_evidence.evidence[place]
    ]
    ids = [row.article for row, _ in weighed]
    shown = select(articles).where(articles.c.id.in_(ids), is_published())
    titles = {row.id: row.title for row in connection.execute(shown)}
    actions = event_store.actions_on(connection, [(reader, article) for article in ids])
    return [
        Influence(
            article=row.article,
            title=titles.get(row.article),
            weight=weight,
            actions=[kind for kind in current_actions(actions[reader, row.article]) if kind not in RETRACTIONS],
            categories=row.categories or {},
        )
        for row, weight in weighed
    ]
