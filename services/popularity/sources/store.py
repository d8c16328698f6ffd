"""Sources in SQL."""

from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Row, delete, insert, select, update

from services.common import clock
from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.common.errors import ConflictError, InvalidError, NotFoundError
from services.common.http.problems import describe
from services.popularity.sources.models import Source, SourceChange, SourceIn, SourceSettings
from services.popularity.tables import sources, spending

# A cursor means nothing once one of these has changed.
_POSITIONAL = ("url", "query", "tag")


def add(connection: Connection, source: SourceIn) -> Source:
    name = source.id or source.kind
    if connection.scalar(select(sources.c.id).where(sources.c.id == name)):
        raise ConflictError(f'There is already a source "{name}": change it, or give this one another `id`.')
    fresh = {"id": name, "cursor": {}, "received": 0}
    connection.execute(insert(sources).values(fresh | _restarted(connection, source)))
    return one(connection, name)


def change(connection: Connection, name: str, changes: SourceChange) -> Source:
    row, given = _row(connection, name), changes.model_dump(exclude_unset=True)
    try:
        source = SourceIn.model_validate(row.settings | {"token": row.token} | given)
    except ValidationError as error:
        raise InvalidError(describe(error.errors()[0]).message) from None
    if source.url != row.settings["url"] and row.token and "token" not in given:
        raise InvalidError("should be given again with a new `url`, which is not sent the old one", field="token")
    moved = any(getattr(source, field) != row.settings[field] for field in _POSITIONAL)
    values: dict[str, Any] = _restarted(connection, source) | ({"cursor": {}} if moved else {})
    connection.execute(update(sources).where(sources.c.id == name).values(values))
    return one(connection, name)


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(sources).where(sources.c.id == _row(connection, name).id))


def one(connection: Connection, name: str) -> Source:
    return _shown(connection, _row(connection, name))


def every(connection: Connection) -> list[Source]:
    return [_shown(connection, row) for row in connection.execute(select(sources).order_by(sources.c.id)).all()]


def today() -> int:
    return int(clock.now() // clock.DAY)


def spent_today(connection: Connection, name: str) -> int:
    query = select(spending.c.posts).where(spending.c.source == name, spending.c.day == today())
    return connection.scalar(query) or 0


def spend(connection: Connection, name: str, posts: int) -> None:
    upsert(connection, spending, [{"source": name, "day": today(), "posts": spent_today(connection, name) + posts}])


def _restarted(connection: Connection, source: SourceIn) -> dict[str, Any]:
    return {
        "version": next(next_sequence_numbers(connection, sources, 1)),
        "settings": source.model_dump(include=set(SourceSettings.model_fields)),
        "token": source.token,
        "status": "paused" if source.paused else "starting",
        "per_minute": 0.0,
        "retry_at": None,
    }


def _row(connection: Connection, name: str) -> Row[Any]:
    row = connection.execute(select(sources).where(sources.c.id == name)).first()
    if row is None:
        raise NotFoundError(f'There is no source "{name}".')
    return row


def _shown(connection: Connection, row: Row[Any]) -> Source:
    state = {name: value for name, value in row._asdict().items() if name in Source.model_fields}
    spent = spent_today(connection, row.id) if row.settings["daily_budget"] else None
    return Source(**row.settings, **state, has_token=row.token is not None, spent_today=spent)
