"""Who takes part in a study, their pool of articles, and their ratings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, case, func, insert, select, update

from services.common import clock
from services.common.database import insert_into
from services.common.errors import ConflictError, ForbiddenError, InvalidError
from services.hybrid.studies.models import Participation, Pool, PooledArticle, PoolRating
from services.hybrid.tables import studies, study_articles, study_participants, study_rows
from services.ranking.arrays import hashed
from services.ranking.study import lists


def invite(connection: Connection, study: Row[Any], readers: Sequence[str]) -> None:
    _must_be_open(study)
    rows = [{"study": study.id, "reader": reader, "invited_at": clock.now()} for reader in readers]
    connection.execute(insert_into(connection, study_participants).on_conflict_do_nothing(), rows)


def participations(connection: Connection, **which: str) -> list[Participation]:
    """Those of a `study`, a `reader` or both."""
    who, rows = study_participants.c, study_rows.c
    rated = case((rows.rating.is_not(None), rows.position))
    query = (
        select(who.study, studies.c.name, studies.c.open, who.reader)
        .add_columns(func.count(rated.distinct()).label("rated"), func.count(rows.position.distinct()).label("total"))
        .join_from(study_participants, studies)
        .outerjoin(study_rows, (rows.study == who.study) & (rows.reader == who.reader))
        .where(*(who[name] == value for name, value in which.items()))
        .group_by(who.study, who.reader, who.invited_at, studies.c.name, studies.c.open)
        .order_by(who.invited_at, who.reader)
    )
    return [
        Participation(
            **row._asdict(), status="invited" if not row.total else "rating" if row.rated < row.total else "finished"
        )
        for row in connection.execute(query)
    ]


def participation(connection: Connection, study: Row[Any], reader: str) -> Participation:
    found = participations(connection, study=study.id, reader=reader)
    if not found:
        raise ForbiddenError("This reader has not been invited to the study; they can join with its invitation code.")
    return found[0]


def make_pool(connection: Connection, study: Row[Any], reader: str, profile: Mapping[str, float]) -> None:
    """Fixes the participant's profile and lists, unless that has been done."""
    if participation(connection, study, reader).total:
        return
    _must_be_open(study)
    if not profile:
        raise ConflictError("This reader has no profile yet: they must rate the questionnaire or type their interests.")
    frozen = study_articles.c
    scored = select(frozen.popularity, frozen.categories, frozen.card["id"].as_string()).filter_by(study=study.id)
    popularity, categories, ids = zip(*connection.execute(scored.order_by(frozen.position)), strict=True)
    personal = [sum(profile.get(name, 0) * weight for name, weight in each.items()) for each in categories]
    rows = [
        {"alpha": alpha, "rank": rank, "position": position, "article": ids[position]}
        for alpha, positions in lists(np.array(popularity), np.array(personal, float), study.depth).items()
        for rank, position in enumerate(positions.tolist(), 1)
    ]
    connection.execute(insert(study_rows).values(study=study.id, reader=reader), rows)
    connection.execute(update(study_participants).filter_by(study=study.id, reader=reader).values(profile=profile))


def pool(connection: Connection, study: Row[Any], reader: str) -> Pool:
    """In an order of the participant's own, which stays the same and says nothing of rank."""
    rated = select(study_articles.c.card, study_rows.c.rating).join_from(study_rows, study_articles)
    rows = connection.execute(rated.where(study_rows.c.study == study.id, study_rows.c.reader == reader))
    items = {card["id"]: PooledArticle(**card, rating=rating) for card, rating in rows}
    order = sorted(items, key=lambda article: hashed(f"{study.id}\n{reader}\n{article}"))
    return Pool(**vars(participation(connection, study, reader)), items=[items[article] for article in order])


def rate(connection: Connection, study: Row[Any], reader: str, ratings: Sequence[PoolRating]) -> Participation:
    """An article's one rating goes to every list that it is in."""
    pooled = {item.id for item in pool(connection, study, reader).items}
    _must_be_open(study)
    for index, each in enumerate(ratings):
        if each.article not in pooled:
            raise InvalidError("is not in this participant's pool", field=f"ratings[{index}].article")
    own = update(study_rows).filter_by(study=study.id, reader=reader).where(study_rows.c.article == bindparam("rated"))
    connection.execute(own, [{"rated": each.article, "rating": each.rating} for each in ratings])
    return participation(connection, study, reader)


def _must_be_open(study: Row[Any]) -> None:
    if not study.open:
        raise ConflictError(f'The study "{study.name}" has closed.')
