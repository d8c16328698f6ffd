import asyncio
from typing import Any

import orjson
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.auth.access import allow, api_router
from services.common.auth.callers import revocation_key
from services.common.context import ServiceContext
from services.common.contracts.fields import ApiModel, Id, Time
from services.common.db.personal_data import ERASE_PATH, EXPORT_PATH, Records, exported_row, exported_rows
from services.common.http.app import ContextDep
from services.profile.accounts.store import refuse_if_only_admin
from services.profile.credentials import revocations
from services.profile.tables import articles, interactions, is_published, metadata, readers

router = api_router("privacy")


class Export(ApiModel):
    reader: str
    exported_at: Time
    profile: dict[str, Any] | None
    """Typed weights, follows and mutes. Null for a reader that we do not know."""
    records: Records
    """Every row about the reader in any service, by table: `events`, `ratings`, `accounts` and so on."""
    articles: dict[str, dict[str, str]]
    """The title and address of the articles in those, where they are still published."""


@router.get("/v1/readers/{reader:path}/data")
@allow("own")
def export_reader(reader: Id, context: ContextDep) -> Export:
    """All that any service stores about a reader."""
    elsewhere = orjson.loads(context.service_client.call_blocking("hybrid", "POST", EXPORT_PATH, json=reader))
    interacted = select(articles).where(
        articles.c.id.in_(select(interactions.c.article).where(interactions.c.reader == reader))
    )
    with context.database.read() as connection:
        row = connection.execute(select(readers).where(readers.c.id == reader)).first()
        return Export(
            reader=reader,
            exported_at=clock.now(),
            profile=exported_row(readers, row) if row else None,
            records=exported_rows(connection, metadata, reader) | elsewhere,
            articles={
                each.id: {"title": each.title, "url": each.url}
                for each in connection.execute(interacted.where(is_published()))
            },
        )


@router.delete("/v1/readers/{reader:path}/data", status_code=204)
@allow("own")
async def erase_reader(reader: Id, context: ContextDep) -> None:
    """Erase a reader from every service, with their account, and end their tokens. It is safe to repeat."""
    await erase(context, reader)


async def erase(context: ServiceContext, reader: str) -> None:
    def remove(connection: Connection) -> None:
        refuse_if_only_admin(connection, reader)
        connection.execute(delete(readers).where(readers.c.id == reader))
        revocations.revoke(connection, [revocation_key(reader)])

    await context.database.read_async(lambda connection: refuse_if_only_admin(connection, reader))
    # Hybrid goes first: if it is down, the reader still has a token to try again with. The second round is for what
    # the reader's other tabs wrote before the revocation reached them.
    for _ in range(2):
        await context.service_client.call("hybrid", "POST", ERASE_PATH, json=[reader])
        await context.database.write_async(remove)
        await revocations.wait_until_applied(context)
    await asyncio.to_thread(context.database.overwrite_deleted)
