"""Overwrites what a SQLite database still holds of deleted rows: `python scrub.py FILE`.

`secure_delete` zeroes a row where it is when it is deleted. But when SQLite rebalances a B-tree, it leaves copies of
the cells that it moves in a page's unallocated region, between the cell pointers and the cells, and the WAL holds old
versions of whole pages. VACUUM would clear both, but it keeps writers out while it rewrites the whole file. This finds
the pages with no lock, and zeroes their unallocated regions, which SQLite never reads, a batch at a time.

It is a program of its own, because a process that closes a file loses all its POSIX locks on it, SQLite's included.
It imports only the standard library, so that it starts quickly.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

# The size of a B-tree page's header, by its first byte. See "B-tree Pages" in SQLite's "Database File Format".
_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
# Other pages start with a page number, whose first byte can be one of those only in a file of this many pages.
_MAX_PAGES = 2 << 24
_PAGES_PER_LOCK = 2_000


def scrub(path: Path) -> None:
    """It waits for readers of earlier snapshots, such as a backup, and lets writers carry on meanwhile."""
    with (
        path.open("r+b", buffering=0) as file,
        closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as writer,
        closing(sqlite3.connect(path, timeout=0.1)) as checkpointer,
    ):
        empty_wal = partial(_checkpoint, checkpointer, "TRUNCATE")
        _retry(empty_wal)
        size, count, auto_vacuum = (_pragma(writer, name) for name in ("page_size", "page_count", "auto_vacuum"))
        if auto_vacuum or count >= _MAX_PAGES:
            # Here a page's first byte does not tell what kind of page it is.
            writer.execute("VACUUM")
        else:
            # The first page holds only the schema.
            stale = [page for page in range(size, count * size, size) if _stale_region(file.fileno(), page, size)]
            for start in range(0, len(stale), _PAGES_PER_LOCK):
                if start:
                    time.sleep(0.1)  # writers poll for the lock, so they need a moment to get it
                _retry(partial(_zero, writer, checkpointer, file.fileno(), stale[start : start + _PAGES_PER_LOCK]))
        _retry(empty_wal)


def _stale_region(file: int, offset: int, size: int) -> range | None:
    """Where in the file the unallocated region of the page at `offset` is, if it has one that is not all zeros."""
    page = os.pread(file, size, offset)
    if len(page) < size or page[0] not in _HEADER_SIZES:
        return None
    cells, content = struct.unpack_from(">HH", page, 3)
    start, end = _HEADER_SIZES[page[0]] + 2 * cells, content or 65_536
    unallocated = page[start:end]
    return None if unallocated == bytes(len(unallocated)) else range(offset + start, offset + end)


def _zero(writer: sqlite3.Connection, checkpointer: sqlite3.Connection, file: int, pages: Sequence[int]) -> bool:
    """With the write lock held and the WAL copied back, the file has each page's latest version and cannot change."""
    with writer:
        writer.execute("BEGIN IMMEDIATE")
        if not _checkpoint(checkpointer, "PASSIVE"):
            return False
        size = _pragma(writer, "page_size")
        for page in pages:
            if region := _stale_region(file, page, size):
                os.pwrite(file, bytes(len(region)), region.start)
        os.fsync(file)
        # Any commit makes the other connections drop their cached pages, which they could otherwise write back.
        writer.execute(f"PRAGMA user_version = {_pragma(writer, 'user_version')}")
    return True


def _checkpoint(connection: sqlite3.Connection, mode: str) -> bool:
    busy, frames, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
    return not busy and bool(frames == copied)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _retry(attempt: Callable[[], bool]) -> None:
    pause = 0.01
    while not attempt():
        time.sleep(pause := min(2 * pause, 2))


if __name__ == "__main__":
    scrub(Path(sys.argv[1]))
