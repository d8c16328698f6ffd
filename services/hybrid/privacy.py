"""Hybrid's part of exporting, erasing and merging a reader. Profile takes those requests, and calls these."""

from typing import Annotated

from fastapi import Body

from services.common.auth.access import api_router
from services.common.db import personal_data
from services.common.http.app import ContextDep
from services.hybrid.tables import metadata

router = api_router()

Reader = Annotated[str, Body()]


@router.post(personal_data.EXPORT_PATH)
def export_rows(reader: Reader, context: ContextDep) -> personal_data.Records:
    with context.database.read() as connection:
        return personal_data.exported_rows(connection, metadata, reader)


@router.post(personal_data.ERASE_PATH)
def erase_rows(readers: list[str], context: ContextDep) -> None:
    with context.database.write() as connection:
        personal_data.erase_from(connection, metadata, readers)
    context.database.overwrite_deleted()


@router.post(personal_data.MERGE_PATH)
def merge_rows(guest: Reader, into: Reader, context: ContextDep) -> None:
    with context.database.write() as connection:
        personal_data.reassign_rows(connection, metadata, guest, into)
