"""Who takes part in a study, and their ratings."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, case, func, select, update

from services.common import clock
from services.common.db.database import insert_into
from services.common.errors import ConflictError, ForbiddenError, InvalidError
from services.hybrid.studies.models import Participation, PoolRating
from services.hybrid.tables import studies, study_participants, study_rows


def invite(connection: Connection, study: Row[Any], readers: Sequence[str]) -> None:
    must_be_open(study)
    rows = [{"study": study.id, "reader": reader, "invited_at": clock.now()} for reader in readers]
    connection.execute(insert_into(connection, study_participants).on_conflict_do_nothing(), rows)


def participations(connection: Connection, **which: str) -> list[Participation]:
    """Those of a `study`, a `reader` or both."""
    who, rows = study_participants.c, study_rows.c
    rated = case((rows.rating.is_not(None), rows.article))
    query = (
        select(who.study, studies.c.name, studies.c.open, who.reader)
        .add_columns(func.count(rated.distinct()).label("rated"), func.count(rows.article.distinct()).label("total"))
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


def ratings_of(connection: Connection, study: Row[Any], reader: str) -> dict[str, int | None]:
    """Each article in the participant's lists, with its rating so far."""
    rows = select(study_rows.c.article, study_rows.c.rating).filter_by(study=study.id, reader=reader)
    return {row.article: row.rating for row in connection.execute(rows)}


def rate(connection: Connection, study: Row[Any], reader: str, ratings: Sequence[PoolRating]) -> Participation:
    """An article's one rating goes to every list that it is in."""
    participation(connection, study, reader)
    must_be_open(study)
    pooled = ratings_of(connection, study, reader)
    for index, each in enumerate(ratings):
        if each.article not in pooled:
            raise InvalidError("is not in this participant's pool", field=f"ratings[{index}].article")
    own = update(study_rows).filter_by(study=study.id, reader=reader).where(study_rows.c.article == bindparam("rated"))
    connection.execute(own, [{"rated": each.article, "rating": each.rating} for each in ratings])
    return participation(connection, study, reader)


def must_be_open(study: Row[Any]) -> None:
    if not study.open:
        raise ConflictError(f'The study "{study.name}" has closed.')
