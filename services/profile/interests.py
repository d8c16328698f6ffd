"""A reader's profile as it stands: what they stated, and what their actions show."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, bindparam, select

from services.common import clock
from services.common.readers import ReaderState
from services.profile import activity, store
from services.profile.models import ExplainedProfile, Influence, Profile, Subject
from services.profile.tables import articles, on_show, readers, traces
from services.ranking.behaviour import WEIGHTLESS, Trace, evidence, numbers, standing, with_behaviour
from services.ranking.profile import shares

MAX_INFLUENCES = 20
# Having been shown an article matters only while it may be shown again.
SHOWN_SPAN = 30 * clock.DAY

_READER = select(readers).where(readers.c.id == bindparam("reader"))
_TRACES = select(*(traces.c[name] for name in Trace._fields), traces.c.categories).where(
    traces.c.reader == bindparam("reader"), (traces.c.at != 0) | (traces.c.shown_at > bindparam("shown_since"))
)


class Past:
    """One reader's traces, and what they add up to now."""

    def __init__(self, connection: Connection, reader: str) -> None:
        now = clock.now()
        self.rows: Sequence[Any] = connection.execute(
            _TRACES, {"reader": reader, "shown_since": now - SHOWN_SPAN}
        ).all()
        self.numbers = numbers([row[:-1] for row in self.rows])
        self.evidence: NDArray[np.float64] = evidence(self.numbers, now)
        self.behaviour: dict[str, float] = {}
        for row, weight in zip(self.rows, self.evidence.tolist(), strict=True):
            if weight and row[-1]:
                for name, share in row[-1].items():
                    self.behaviour[name] = self.behaviour.get(name, 0) + weight * share


def stated(reader: Row[Any]) -> dict[str, float]:
    if reader.typed and reader.rated:
        return shares(Counter(reader.typed) + Counter(reader.rated))
    return dict(reader.typed or reader.rated)


def state_of(connection: Connection, reader: str) -> ReaderState:
    # The version comes first: if a write lands in between, the caller merely asks again next time.
    row = connection.execute(_READER, {"reader": reader}).first()
    if row is None:
        return ReaderState()
    past = Past(connection, reader)
    return ReaderState(
        version=row.version,
        categories=with_behaviour(stated(row), past.behaviour),
        articles=[trace[0] for trace in past.rows],
        traces=past.numbers.astype("<f8").tobytes(),
        follows=row.follows,
        mutes=row.mutes,
    )


def profile_of(connection: Connection, reader: str) -> Profile:
    return Profile(id=reader, categories=state_of(connection, reader).categories)


def explained(connection: Connection, reader: str) -> ExplainedProfile:
    row, past = store.reader_row(connection, reader), Past(connection, reader)
    return ExplainedProfile(
        id=reader,
        categories=with_behaviour(stated(row), past.behaviour),
        typed=row.typed,
        rated=row.rated,
        behaviour=dict(Counter(past.behaviour).most_common()),
        influences=_influences(connection, reader, past),
        follows=[Subject(kind=kind, name=name) for kind, name in row.follows],
        mutes=[Subject(kind=kind, name=name) for kind, name in row.mutes],
    )


def _influences(connection: Connection, reader: str, past: Past) -> list[Influence]:
    strongest = np.argsort(-np.abs(past.evidence))[:MAX_INFLUENCES]
    weighed = [(past.rows[place], past.evidence[place]) for place in strongest if past.evidence[place]]
    ids = [row.article for row, _ in weighed]
    shown = select(articles).where(articles.c.id.in_(ids), on_show())
    titles = {row.id: row.title for row in connection.execute(shown)}
    actions = activity.actions_on(connection, [(reader, article) for article in ids])
    return [
        Influence(
            article=row.article,
            title=titles.get(row.article),
            weight=weight,
            actions=[kind for kind in standing(actions[reader, row.article]) if kind not in WEIGHTLESS],
            categories=row.categories or {},
        )
        for row, weight in weighed
    ]
