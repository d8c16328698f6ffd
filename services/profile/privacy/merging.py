"""Merges a guest's data into the reader that they log in as."""

from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from services.common.auth.authenticator import Authenticator
from services.common.context import ServiceContext
from services.common.db.personal_data import MERGE_PATH, reassign_rows
from services.common.errors import UnauthorizedError, UnavailableError
from services.profile.credentials import revocations
from services.profile.events import click_rates, event_store
from services.profile.readers import questionnaire, store
from services.profile.tables import events, interactions, metadata, readers


async def adopt_guest(context: ServiceContext, authenticator: Authenticator, token: str | None, reader: str) -> bool:
    """Only the guest's token proves that the guest is this browser's."""
    try:
        caller = authenticator.identify(token) if token else None
    except UnauthorizedError:
        return False
    if not (caller and caller.kind == "guest" and (guest := caller.reader)) or guest == reader:
        return False
    try:
        await context.service_client.call(
            "hybrid", "POST", MERGE_PATH, json={"guest": guest, "into": reader}, seconds=2
        )
        whole = True
    except UnavailableError:
        whole = False
    # A login must not wait for hybrid. If its part was missed, the emptied guest stays, for expiry to erase that part.
    await context.database.write_async(lambda connection: merge(connection, guest, reader, keep_guest=not whole))
    return True


def merge(connection: Connection, guest: str, reader: str, *, keep_guest: bool = False) -> None:
    """Actions and ratings add up. Where both typed weights, or rated one article, the reader's are kept."""
    guest_row = connection.execute(select(readers).where(readers.c.id == guest)).first()
    if guest_row is None:
        return
    store.touch(connection, [reader])
    reader_row = store.reader_row(connection, reader)
    _merge_typed(connection, guest_row, reader_row)
    store.change(connection, reader, self_reported=reader_row.self_reported or guest_row.self_reported)
    settled = {(kind, name.casefold()) for kind, name in reader_row.follows + reader_row.mutes}
    for list_name in ("follows", "mutes"):
        new = [[kind, name] for kind, name in getattr(guest_row, list_name) if (kind, name.casefold()) not in settled]
        store.change(connection, reader, **{list_name: (getattr(reader_row, list_name) + new)[: store.MAX_SUBJECTS]})

    # An event's id is unique only for its reader. One that both have is a retry if it says the same, and else renamed.
    theirs = events.alias()
    differs = (theirs.c.article != events.c.article) | (theirs.c.type != events.c.type)
    clash = select(theirs.c.id).where(theirs.c.reader == reader, theirs.c.id == events.c.id, differs).exists()
    connection.execute(update(events).where(events.c.reader == guest, clash).values(id=guest + " " + events.c.id))
    of_guest, of_reader = (
        select(interactions.c.article).where(interactions.c.reader == each) for each in (guest, reader)
    )
    in_both = connection.scalars(of_guest.intersect(of_reader)).all()
    click_rates.merge(connection, guest, reader)
    reassign_rows(connection, metadata, guest, reader)
    questionnaire.update_shares(connection, reader)
    store.mark_changed(connection, [reader])
    event_store.resummarise(connection, [(reader, article) for article in in_both])

    connection.execute(delete(readers).where(readers.c.id == guest))
    if keep_guest:
        store.touch(connection, [guest])
    revocations.evict_cached(connection, [guest])


def _merge_typed(connection: Connection, guest: Row[Any], reader: Row[Any]) -> None:
    """The weights that are kept override the other side's earlier ratings and actions too, but not its later ones."""
    typist, other = (reader, guest) if reader.typed or not guest.typed else (guest, reader)
    rated_since = bool(other.rated) and (other.stated_at or 0) > (typist.stated_at or 0)
    overridden = [typist.overridden_at]
    if typist.typed_last:
        overridden.append(store.last_action_at(connection, other.id, until=typist.stated_at))
    store.change(
        connection,
        reader.id,
        typed=typist.typed,
        typed_last=typist.typed_last and not rated_since,
        overridden_at=max(filter(None, overridden), default=None),
        stated_at=max(filter(None, (guest.stated_at, reader.stated_at)), default=None),
    )
