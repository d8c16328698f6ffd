"""Readers, and what they have told us."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

from sqlalchemy import Connection, Row, bindparam, func, select, update

from services.common import clock
from services.common.categories import category_key
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.common.errors import InvalidError, NotFoundError
from services.profile.readers.models import Subject
from services.profile.tables import interactions, readers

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
    """They override the reader's ratings and actions so far, and delete none. With no weights, those count again."""
    now = clock.now()
    overridden_at = last_action_at(connection, reader, until=now) if categories else None
    change(
        connection, reader, typed=categories, typed_last=bool(categories), overridden_at=overridden_at, stated_at=now
    )
    mark_changed(connection, [reader])


def last_action_at(connection: Connection, reader: str, *, until: float) -> float | None:
    """Typed weights override up to this, and not up to their own time, so that a history imported later counts."""
    acted = interactions.c.reader == reader, interactions.c.at != 0, interactions.c.at <= until
    last: float | None = connection.scalar(select(func.max(interactions.c.at)).where(*acted))
    return last


def forget_behaviour(connection: Connection, reader: str) -> None:
    """What was read stays read, what was saved stays saved, and ratings keep their weight."""
    change(connection, reader, reset_at=clock.now(), overridden_at=None)
    connection.execute(update(interactions).where(interactions.c.reader == reader).values(weight=interactions.c.rated))
    mark_changed(connection, [reader])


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
