"""Readers, and what they have told us."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from services.common import clock
from services.common.categories import category_key
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.common.errors import InvalidError, NotFoundError
from services.profile.readers.models import Subject
from services.profile.tables import interactions, ratings, readers

SubjectList = Literal["follows", "mutes"]

MAX_SUBJECTS = 200
GUEST_PREFIX = "bs_guest_"


def touch(connection: Connection, ids: Collection[str]) -> None:
    """These readers did something: make those that are new, and mark them all as changed."""
    now, version = clock.now(), next(next_sequence_numbers(connection, readers, 1))
    same = {"version": version, "rewritten": version, "created_at": now}
    rows = [same | {"id": each, "guest_active_at": now if each.startswith(GUEST_PREFIX) else None} for each in ids]
    upsert(connection, readers, rows, overwrite=("version", "guest_active_at"))


def mark_changed(connection: Connection, ids: Collection[str]) -> None:
    """These readers' summaries changed other than by new events, so hybrid must fetch them whole again."""
    if ids:
        version = next(next_sequence_numbers(connection, readers, 1))
        marking = update(readers).where(readers.c.id == bindparam("reader")).values(version=version, rewritten=version)
        connection.execute(marking, [{"reader": reader} for reader in ids])


def reader_row(connection: Connection, reader: str) -> Row[Any]:
    row = connection.execute(select(readers).where(readers.c.id == reader)).first()
    if row is None:
        raise NotFoundError(f'There is no reader "{reader}"; setting a profile or sending an event makes one.')
    return row


def change(connection: Connection, reader: str, **columns: object) -> None:
    touch(connection, [reader])
    connection.execute(update(readers).where(readers.c.id == reader).values(columns))


def set_typed(connection: Connection, reader: str, categories: Mapping[str, float]) -> None:
    """An edit is of the whole profile, so it also replaces what the questionnaire gave."""
    change(connection, reader, typed=categories, rated={}, stated_at=clock.now())
    forget_ratings(connection, reader)


def forget_ratings(connection: Connection, reader: str) -> None:
    connection.execute(delete(ratings).where(ratings.c.reader == reader))


def forget_behaviour(connection: Connection, reader: str) -> None:
    """What was read stays read, and what was saved stays saved."""
    change(connection, reader, reset_at=clock.now())
    connection.execute(update(interactions).where(interactions.c.reader == reader).values(weight=0, rated=0))
    mark_changed(connection, [reader])


def reset(connection: Connection, reader: str) -> None:
    set_typed(connection, reader, {})
    forget_behaviour(connection, reader)


def set_subject(connection: Connection, reader: str, subject: Subject, list_name: SubjectList, *, wanted: bool) -> None:
    """Add a follow or a mute, or take it away. Adding one ends its opposite."""
    touch(connection, [reader])
    row = reader_row(connection, reader)._asdict()
    fold = category_key if subject.kind == "category" else str.casefold
    key = subject.kind, fold(subject.name)
    lists = {
        name: [[kind, text] for kind, text in row[name] if (kind, fold(text)) != key]
        for name in (get_args(SubjectList) if wanted else [list_name])
    }
    if wanted:
        if len(lists[list_name]) >= MAX_SUBJECTS:
            raise InvalidError(f"a reader can have {MAX_SUBJECTS} {list_name} at most; remove one first", field="name")
        lists[list_name].append([subject.kind, subject.name])
    change(connection, reader, **lists)
