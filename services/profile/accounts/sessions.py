"""Signing up, in and out."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Request
from sqlalchemy import Connection, Row

from services.common import clock
from services.common.auth.access import CallerDep, allow, api_router, caller_of, public
from services.common.auth.authenticator import Authenticator
from services.common.auth.callers import READER_SCOPES, Caller, Scope, reader_caller
from services.common.context import ServiceContext
from services.common.errors import ForbiddenError, InvalidError, UnauthorizedError
from services.common.http.app import AuthenticatorDep, ContextDep, component
from services.profile.accounts import passwords, store
from services.profile.accounts.models import Account, AccountsStatus, PasswordChange, Role, Session, SignIn, SignUp
from services.profile.credentials import revocations
from services.profile.privacy.merging import adopt_guest
from services.profile.settings import ProfileSettings

router = api_router("accounts")

ThrottleDep = Annotated[passwords.Throttle, component(passwords.Throttle)]
SettingsDep = Annotated[ProfileSettings, component(ProfileSettings)]

SCOPES: dict[Role, tuple[Scope, ...]] = {
    "reader": READER_SCOPES,
    "editor": (*READER_SCOPES, "articles", "editorial"),
    "admin": ("admin",),
}


@router.get("/v1/accounts/status")
@public
async def get_accounts_status(context: ContextDep, settings: SettingsDep) -> AccountsStatus:
    """What a sign-in page needs to know."""
    return AccountsStatus(has_admin=await context.database.read_async(store.has_admin), sign_up=settings.sign_up)


@router.post("/v1/accounts")
@public
async def sign_up(
    body: SignUp,
    request: Request,
    context: ContextDep,
    authenticator: AuthenticatorDep,
    throttle: ThrottleDep,
    settings: SettingsDep,
) -> Session:
    """Make an account and sign in to it. It takes an invitation, unless the operator has opened sign-up."""
    if code := body.invitation:
        # Before the hash, which is costly.
        await context.database.read_async(lambda connection: store.invited_role(connection, code))
    elif settings.sign_up == "closed":
        raise ForbiddenError("Sign-up is closed; ask the operator for an invitation.")
    origin = authenticator.address_hash(request, caller_of(request))
    throttle.sign_ups.spend(code or origin)
    password_hash = await passwords.hashed(body.password)

    def create(connection: Connection) -> Account:
        role = store.redeem(connection, code) if code else "reader"
        account = store.create(connection, body.username, password_hash, role, reader=None)
        store.remember_address(connection, account.reader, _address_for(authenticator, account.reader, origin))
        return account

    account = await context.database.write_async(create)
    await adopt_guest(context, authenticator, body.guest_token, account.reader)
    return _session(authenticator, account, clock.now())


@router.post("/v1/sessions")
@public
async def sign_in(
    body: SignIn, request: Request, context: ContextDep, authenticator: AuthenticatorDep, throttle: ThrottleDep
) -> Session:
    """Trade a password for a token that lasts 30 days. Wrong guesses are throttled."""
    # Dated before the password is read, so that a reset in the meantime ends this session too.
    began = clock.now()
    row = await context.database.read_async(lambda connection: store.named(connection, body.username))
    stored, origin = row.password_hash if row else None, authenticator.address_hash(request, caller_of(request))
    address = _address_for(authenticator, row.reader if row else "", origin)
    known = row is not None and address in row.known_addresses
    is_right = await throttle.matches(
        body.password, stored, username=store.folded(body.username), origin=origin, known=known
    )
    if not (row and is_right):
        raise UnauthorizedError("The username or the password is wrong.")
    await context.database.write_async(lambda connection: store.remember_address(connection, row.reader, address))
    await adopt_guest(context, authenticator, body.guest_token, row.reader)
    return _session(authenticator, store.to_account(row), began)


@router.get("/v1/sessions/current")
@allow("own")
async def get_current_account(caller: CallerDep, context: ContextDep) -> Account:
    """Whose session this token is."""
    return store.to_account(await _account_of(caller, context))


@router.delete("/v1/sessions/current", status_code=204)
@allow("own")
async def sign_out(caller: CallerDep, context: ContextDep) -> None:
    """End the token that makes this call, be it a session's, a reader's or a guest's."""
    if not caller.reader:
        raise ForbiddenError("This takes a token; `DELETE /v1/keys/{id}` ends a key.")
    await context.database.write_async(lambda each: revocations.revoke(each, [caller.id], until=caller.expires_at))
    await revocations.wait_until_applied(context)


@router.put("/v1/sessions/current/password")
@allow("own")
async def change_password(
    body: PasswordChange, request: Request, context: ContextDep, authenticator: AuthenticatorDep, throttle: ThrottleDep
) -> Session:
    """Ends all of the account's sessions and tokens, feed tokens too, and opens a new session."""
    row = await _account_of(caller_of(request), context)
    if not await throttle.matches(
        body.current_password, row.password_hash, username=row.folded, origin=row.reader, known=True
    ):
        raise InvalidError("is wrong", field="current_password")
    new = await passwords.hashed(body.password)
    account = await context.database.write_async(
        lambda connection: store.change(connection, row.username, role=None, password_hash=new)
    )
    await revocations.wait_until_applied(context)
    return _session(authenticator, account, clock.now())


async def _account_of(caller: Caller, context: ServiceContext) -> Row[Any]:
    row = await context.database.read_async(lambda connection: store.of_reader(connection, caller.reader))
    if row is None or caller.kind != "session":
        raise ForbiddenError("This takes the token of an account's session, from `POST /v1/sessions`.")
    return row


def _address_for(authenticator: Authenticator, reader: str, origin: str) -> str:
    """It differs for each account, so that the stored hashes do not show which accounts share an address."""
    return authenticator.signer.pseudonym(f"{reader} {origin}")


def _session(authenticator: Authenticator, account: Account, began: float) -> Session:
    caller = reader_caller(account.reader, lifetime=store.SESSION_LIFETIME, kind="session", scopes=SCOPES[account.role])
    token = authenticator.signer.sign(replace(caller, issued_at=began))
    return Session(token=token, expires_at=caller.expires_at, account=account)
