"""When each article's readers last read it, which hybrid follows to count the readers in any window."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, func, select

from services.common.changefeed.change_log import next_sequence_numbers
from services.common.db.database import upsert
from services.common.db.lookups import select_in
from services.profile.tables import read_times
from services.ranking.arrays import cached_hash
from services.ranking.catalog.recent_reads import LONGEST_WINDOW, READ, SLICE_SECONDS

_STORED = select(read_times.c.start, read_times.c.reads)
_NEWEST = select(func.max(read_times.c.start))


class Read(NamedTuple):
    article: str
    at: float


class ReadTimes:
    """Edits the stored slices that some reads fall in. Call `save` at the end."""

    def __init__(self, connection: Connection, reads: Iterable[Read]) -> None:
        self._connection = connection
        self._slices: defaultdict[int, Counter[tuple[float, int]]] = defaultdict(Counter)
        self._changed: set[int] = set()
        for start, packed in select_in(connection, _STORED, read_times.c.start, {_start(read) for read in reads}):
            self._slices[start].update(np.frombuffer(packed, READ).tolist())

    def add(self, read: Read) -> None:
        self._slices[_start(read)][_entry(read)] += 1
        self._changed.add(_start(read))

    def discard(self, read: Read) -> bool:
        """Returns whether the read was there. One that was over a browser's limit never was."""
        if found := self._slices[_start(read)][_entry(read)] > 0:
            self._slices[_start(read)][_entry(read)] -= 1
            self._changed.add(_start(read))
        return found

    def save(self) -> None:
        if self._changed:
            # An import may go back for years, and followers need not hear of what no window reaches.
            oldest = max(self._connection.scalar(_NEWEST) or 0, *self._changed) - LONGEST_WINDOW
            starts = [start for start in self._changed if start >= oldest]
            numbers = next_sequence_numbers(self._connection, read_times, len(starts))
            rows = [
                {"id": str(start), "start": start, "reads": self._packed(start), "seq": seq}
                for start, seq in zip(starts, numbers, strict=True)
            ]
            upsert(self._connection, read_times, rows)

    def _packed(self, start: int) -> bytes:
        return np.array(list(self._slices[start].elements()), READ).tobytes()


def move(connection: Connection, latest: Sequence[Sequence[Read]], successor: str) -> None:
    """`latest` has each reader's last read under the article's old id, and under its successor's. They count once."""
    times = ReadTimes(connection, (read for reads in latest for read in reads))
    for reads in latest:
        if sum(map(times.discard, reads)):
            times.add(Read(successor, max(read.at for read in reads)))
    times.save()


def purge(connection: Connection) -> None:
    """Time counts back from the newest read, as windows do. Followers drop old slices by themselves."""
    if (newest := connection.scalar(_NEWEST)) is not None:
        connection.execute(delete(read_times).where(read_times.c.start < newest - LONGEST_WINDOW))


def _start(read: Read) -> int:
    return int(read.at // SLICE_SECONDS) * SLICE_SECONDS


def _entry(read: Read) -> tuple[float, int]:
    return read.at, cached_hash(read.article)
