"""Exports, erases and merges the rows about a reader.

Every table with a column named `reader` is included, so a new table cannot be forgotten.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, MetaData, Row, Table, delete, select, update

from services.common import clock

# Profile and hybrid are the only services that know of readers. These are how profile reaches hybrid's part.
EXPORT_PATH = "/internal/hybrid/readers/export"
ERASE_PATH = "/internal/hybrid/readers/erase"
MERGE_PATH = "/internal/hybrid/readers/merge"

Records = dict[str, list[dict[str, Any]]]


def exported_rows(connection: Connection, metadata: MetaData, reader: str) -> Records:
    return {
        table.name: [exported_row(table, row) for row in connection.execute(select(table).filter_by(reader=reader))]
        for table in _personal(metadata)
    }


def exported_row(table: Table, row: Row[Any]) -> dict[str, Any]:
    """With times as the API writes them, and without the columns that are marked `info={"secret": True}`."""
    return {
        name: (clock.iso(value) if value else None) if name.rpartition("_")[2] == "at" else value
        for name, value in row._asdict().items()
        if name != "reader" and not table.c[name].info.get("secret")
    }


def erase_from(connection: Connection, metadata: MetaData, readers: Collection[str]) -> None:
    for table in reversed(_personal(metadata)):
        connection.execute(delete(table).where(table.c.reader.in_(readers)))


def reassign_rows(connection: Connection, metadata: MetaData, guest: str, reader: str) -> None:
    """Make a guest's rows a reader's. Where both have a row with the same key, the reader's stays."""
    for table in _personal(metadata):
        theirs = table.alias()
        same = [theirs.c[key.name] == key for key in table.primary_key if key.name != "reader"]
        taken = select(theirs).where(theirs.c.reader == reader, *same).exists()
        connection.execute(update(table).where(table.c.reader == guest, ~taken).values(reader=reader))
    erase_from(connection, metadata, [guest])


def _personal(metadata: MetaData) -> list[Table]:
    return [table for table in metadata.sorted_tables if "reader" in table.c]
