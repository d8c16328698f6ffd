"""The owner's side of a topic: numbering changes, serving them, and knowing how far each follower has got."""

from collections.abc import Callable, Collection, Iterator
from typing import Generic

from sqlalchemy import Connection, Table, bindparam, delete, insert, select, update

from services.common import clock
from services.common.contracts.topics import C, Changes, Topic
from services.common.db.database import Database, upsert
from services.common.db.lookups import AnySelect
from services.common.tables import counters, followers

# A follower that keeps its copy in memory calls every few seconds. One that has been silent this long is gone.
FOLLOWER_TIMEOUT = 6.0
# How long a deleted row stays, so that a follower that was down still hears of it.
TOMBSTONE_RETENTION = 30 * clock.DAY
# One change costs as much to pass on as a hundred: a request, two commits or a new Solr searcher. So when only a few
# have arrived while a follower was applying the last page, it waits this long for more.
_BATCHING_SECONDS, _SMALL_BACKLOG = 0.25, 25

_COUNTER = select(counters.c.value).where(counters.c.name == bindparam("name"))
_ADVANCE = (
    update(counters)
    .where(counters.c.name == bindparam("counter"))
    .values(value=counters.c.value + bindparam("count"))
    .returning(counters.c.value)
)


def next_sequence_numbers(connection: Connection, table: Table, count: int) -> Iterator[int]:
    """The `seq` for each of `count` rows that this transaction changes.

    They come from a row that stays locked until the commit: a PostgreSQL sequence would commit out of order, and a
    follower would skip what committed late.
    """
    parameters = {"counter": table.name, "count": count}
    if (last := connection.scalar(_ADVANCE, parameters)) is None:
        connection.execute(insert(counters), {"name": table.name, "value": (last := count)})
    return iter(range(last - count + 1, last + 1))


def counter(connection: Connection, name: str) -> int:
    return connection.scalar(_COUNTER, {"name": name}) or 0


def batching_delay(backlog: int) -> float:
    """How long a follower that has just applied a page should wait before it takes the next."""
    return _BATCHING_SECONDS if 0 < backlog < _SMALL_BACKLOG else 0.0


class ChangeLog(Generic[C]):
    """Publishes a table that has `published_columns`.

    `rows` is for changes that are not simply its columns. `busy` says whether changes upstream have left work that
    will change the table, which `?wait=true` then waits a little for.
    """

    def __init__(
        self,
        topic: Topic[C],
        database: Database,
        table: Table,
        *,
        rows: AnySelect | None = None,
        busy: Callable[[Connection], bool] = lambda _: False,
    ) -> None:
        self.busy = busy
        self.topic = topic
        self.database = database
        self._table = table
        columns = (column for column in table.c if column.name in topic.change.model_fields)
        self._rows = select(*columns) if rows is None else rows

    def head(self, connection: Connection) -> int:
        return counter(connection, self._table.name)

    def read(self, after: int, limit: int) -> Changes[C]:
        seq = self._table.c.seq
        with self.database.read() as connection:
            head = self.head(connection)
            changes = self._changes(connection, self._rows.where(seq > after, seq <= head).order_by(seq).limit(limit))
        position = changes[-1].seq if len(changes) == limit else head
        return self.topic.page(changes=changes, position=position, caught_up=position == head)

    def fetch_rows(self, ids: Collection[str]) -> Changes[C]:
        """The latest state of those rows that exist."""
        with self.database.read() as connection:
            changes = self._changes(connection, self._rows.where(self._table.c.id.in_(ids), ~self._table.c.deleted))
        return self.topic.page(changes=changes, position=0, caught_up=False)

    def report(self, follower: str, position: int) -> None:
        now = clock.now()
        with self.database.write() as connection:
            connection.execute(delete(followers).where(followers.c.seen_at < now - clock.DAY))
            upsert(
                connection,
                followers,
                [{"topic": self.topic.name, "name": follower, "position": position, "seen_at": now}],
            )

    def progress(self, connection: Connection) -> dict[str, int]:
        """The position of each follower that `?wait=true` waits for."""
        awaited = followers.c.name.in_(self.topic.followers) | (followers.c.seen_at > clock.now() - FOLLOWER_TIMEOUT)
        rows = connection.execute(
            select(followers.c.name, followers.c.position).where(followers.c.topic == self.topic.name, awaited)
        )
        return dict.fromkeys(self.topic.followers, 0) | {row.name: row.position for row in rows}

    def _changes(self, connection: Connection, query: AnySelect) -> list[C]:
        result = connection.execute(query)
        names = tuple(result.keys())
        return [self.topic.change.model_validate(dict(zip(names, row, strict=True))) for row in result.all()]
