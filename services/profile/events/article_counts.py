"""Each article's decayed counts of views and reads, which hybrid follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select

from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.profile.tables import decayed_counts
from services.ranking.catalog.decayed_counts import SHAPE, Counts, decayed

_STORED = select(*decayed_counts.c["id", "at", "counts"]).where(
    decayed_counts.c.id.in_(bindparam("ids", expanding=True))
)


class CountIncrement(NamedTuple):
    article: str
    at: float
    views: float = 0
    exposure: float = 0
    reads: float = 0


def add(connection: Connection, increments: Sequence[CountIncrement]) -> None:
    if increments:
        articles, times, *amounts = zip(*increments, strict=True)
        _add_counts(connection, articles, times, np.transpose(amounts)[:, :, None] * np.ones(SHAPE))


def move(connection: Connection, article: str, successor: str) -> None:
    if old := connection.execute(_STORED, {"ids": [article]}).first():
        _add_counts(connection, (article, successor), (old.at, old.at), np.multiply.outer([-1, 1], old.counts))


def _add_counts(connection: Connection, articles: Sequence[str], times: Sequence[float], counts: Counts) -> None:
    """Adds to each article's stored counts, after decaying all the terms of its sum to the time of the latest."""
    places = {article: place for place, article in enumerate(dict.fromkeys(articles))}
    stored = connection.execute(_STORED, {"ids": list(places)}).all()
    place = [places[article] for article in (*articles, *(row[0] for row in stored))]
    at = np.array([*times, *(row[1] for row in stored)])
    terms = np.concatenate([counts, np.reshape([row[2] for row in stored], (-1, *SHAPE))])
    latest, sums = np.full(len(places), -np.inf), np.zeros((len(places), *SHAPE))
    np.maximum.at(latest, place, at)
    np.add.at(sums, place, decayed(terms, (latest[place] - at)[:, None, None]))
    rows = zip(
        places,
        latest.tolist(),
        sums.tolist(),
        next_sequence_numbers(connection, decayed_counts, len(places)),
        strict=True,
    )
    upsert(
        connection,
        decayed_counts,
        [{"id": id_, "at": when, "counts": summed, "seq": seq} for id_, when, summed, seq in rows],
    )
