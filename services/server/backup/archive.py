"""A backup's format, which is the same for both databases: gzipped lines of JSON.

The first line is a header, with each service's schema revisions. Each of the others is some rows of one table.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, MetaData, Table

from services.common import clock
from services.common.errors import InvalidError

_FORMAT = "broadsheet backup 1"
_HEADER_LIMIT = 2**16
_END = {"end": True}

Revisions = dict[str, list[str]]


class Rows(NamedTuple):
    service: str
    table: str
    columns: list[str]
    values: Sequence[Sequence[Any]]


def tables_of(connection: Connection) -> list[Table]:
    """Every table in the database, each after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def write(output: IO[bytes], revisions: Revisions, batches: Iterable[Rows]) -> None:
    def put(line: dict[str, Any]) -> None:
        # Not orjson, which would turn an infinity into null.
        archive.write(json.dumps(line, separators=(",", ":"), default=lambda blob: b64encode(blob).decode()).encode())
        archive.write(b"\n")

    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=output) as archive:
        put({"format": _FORMAT, "made_at": clock.iso(clock.now()), "revisions": revisions})
        for batch in batches:
            put(batch._asdict())
        # A backup that fails halfway is still a valid gzip file, so only this line shows that it is complete.
        put(_END)


def read(source: IO[bytes]) -> tuple[Revisions, Iterator[Rows]]:
    """Damage to the file is found only as the rows are read, so read them all before committing."""
    archive = gzip.GzipFile(fileobj=source, mode="rb")
    try:
        header = json.loads(archive.readline(_HEADER_LIMIT))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        header = None
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise InvalidError("That is not a file that `broadsheet backup` wrote; give it as it was, still gzipped.")
    return header["revisions"], _batches(archive)


def decoded(rows: Rows, table: Table) -> list[tuple[Any, ...]]:
    blobs = [isinstance(table.c[name].type, LargeBinary) for name in rows.columns]
    if not any(blobs):
        return list(map(tuple, rows.values))
    return [
        tuple(b64decode(value) if blob and value is not None else value for value, blob in zip(row, blobs, strict=True))
        for row in rows.values
    ]


def _batches(archive: gzip.GzipFile) -> Iterator[Rows]:
    damaged = InvalidError("That backup is damaged or cut short, so nothing was changed.")
    line = None
    try:
        for line in map(json.loads, archive):
            if line != _END:
                yield Rows(**line)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, TypeError):
        raise damaged from None
    if line != _END:
        raise damaged
