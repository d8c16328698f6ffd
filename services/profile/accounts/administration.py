"""What an admin does with accounts and invitations."""

from typing import Annotated

from fastapi import Query, Request
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.auth.access import api_router
from services.common.contracts.fields import PRINTABLE, Id, Page
from services.common.contracts.readers import FIRST_ADMIN_PATH
from services.common.errors import NotFoundError
from services.common.http.app import ContextDep
from services.common.http.versions import PreconditionDep
from services.profile.accounts import passwords, store
from services.profile.accounts.models import (
    Account,
    AccountIn,
    AccountPatch,
    Invitation,
    InvitationIn,
    NewInvitation,
    Username,
)
from services.profile.credentials import revocations
from services.profile.privacy.routes import erase
from services.profile.tables import accounts, invitations, keys

router = api_router("accounts")


@router.get("/v1/accounts")
def list_accounts(
    context: ContextDep,
    q: Annotated[str, Query(max_length=256, pattern=PRINTABLE, description="The start of a username.")] = "",
    readers: Annotated[list[Id] | None, Query(max_length=1000, description="Only those of these readers.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str, Query(max_length=2000, pattern=PRINTABLE)] = "",
) -> Page[Account]:
    """Accounts, by username."""
    name = accounts.c.folded
    query = select(accounts).where(name > cursor, name.startswith(store.folded(q), autoescape=True)).order_by(name)
    if readers:
        query = query.where(accounts.c.reader.in_(readers))
    with context.database.read() as connection:
        rows = connection.execute(query.limit(limit + 1)).all()
    following = rows[limit - 1].folded if len(rows) > limit else None
    return Page(items=[store.to_account(row) for row in rows[:limit]], next_cursor=following)


@router.post("/v1/accounts/invitations")
def create_invitation(body: InvitationIn, request: Request, context: ContextDep) -> NewInvitation:
    """A link that makes one account with the given role, even while sign-up is closed."""
    with context.database.write() as connection:
        made = store.invite(connection, body.role, lasts=body.days * clock.DAY)
    site = context.settings.public_url or str(request.base_url).rstrip("/")
    return NewInvitation.model_validate(made | {"url": f"{site}/join?invitation={made['code']}"})


@router.get("/v1/accounts/invitations")
def list_invitations(context: ContextDep) -> Page[Invitation]:
    """Those that can still be used."""
    waiting = select(invitations).where(invitations.c.expires_at > clock.now()).order_by(invitations.c.expires_at)
    with context.database.read() as connection:
        return Page(items=[Invitation.model_validate(row._asdict()) for row in connection.execute(waiting)])


@router.delete("/v1/accounts/invitations/{invitation}", status_code=204)
def withdraw_invitation(invitation: Id, context: ContextDep) -> None:
    """Withdraw an invitation by its id."""
    with context.database.write() as connection:
        if not connection.execute(delete(invitations).where(invitations.c.id == invitation)).rowcount:
            raise NotFoundError("There is no such invitation; it may have been used.")


@router.put("/v1/accounts/{username}")
async def create_account(username: Username, body: AccountIn, context: ContextDep) -> Account:
    """Make an account for someone. A name that is taken gets 409."""
    password_hash = await passwords.hashed(body.password)
    return await context.database.write_async(
        lambda connection: store.create(connection, username, password_hash, body.role, body.reader)
    )


@router.patch("/v1/accounts/{username}")
async def change_account(
    username: Username, body: AccountPatch, context: ContextDep, precondition: PreconditionDep
) -> Account:
    """Give an account another role or a new password. Either ends its sessions, and a password all its tokens."""
    password_hash = await passwords.hashed(body.password) if body.password else None

    def change(connection: Connection) -> Account:
        precondition.check(store.to_account(store.require(connection, username)), "this account")
        return store.change(connection, username, role=body.role, password_hash=password_hash)

    account = await context.database.write_async(change)
    await revocations.wait_until_applied(context)
    return account


@router.delete("/v1/accounts/{username}", status_code=204)
async def delete_account(username: Username, context: ContextDep, precondition: PreconditionDep) -> None:
    """Erase an account, with all of its reader's data."""
    row = await context.database.read_async(lambda connection: store.require(connection, username))
    precondition.check(store.to_account(row), "this account")
    await erase(context, row.reader)


@router.post(FIRST_ADMIN_PATH, include_in_schema=False)
def invite_first_admin(context: ContextDep) -> str | None:
    """The code for a start to print. A newsroom that works by keys may never want one, so it gets none in its logs."""
    with context.database.write() as connection:
        if store.has_admin(connection) or connection.scalar(select(keys.c.id).limit(1)):
            return None
        return str(store.invite(connection, "admin", lasts=clock.DAY, first=True)["code"])
