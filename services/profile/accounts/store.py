"""Accounts and invitations in SQL."""

import hashlib
import secrets
import unicodedata
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from services.common import clock
from services.common.auth.callers import revocation_key
from services.common.errors import ConflictError, ForbiddenError, NotFoundError
from services.profile.accounts.models import Account, Role
from services.profile.credentials import revocations
from services.profile.readers import store
from services.profile.tables import accounts, invitations

SESSION_LIFETIME = 30 * clock.DAY
MAX_KNOWN_ADDRESSES = 20

_OF_READER = select(accounts).where(accounts.c.reader == bindparam("reader"))


def folded(username: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", username).casefold().split())


def to_account(row: Row[Any]) -> Account:
    return Account.model_validate(row._asdict())


def of_reader(connection: Connection, reader: str | None) -> Row[Any] | None:
    return connection.execute(_OF_READER, {"reader": reader}).first()


def named(connection: Connection, username: str) -> Row[Any] | None:
    return connection.execute(select(accounts).where(accounts.c.folded == folded(username))).first()


def require(connection: Connection, username: str) -> Row[Any]:
    if row := named(connection, username):
        return row
    raise NotFoundError(f'There is no account "{username}"; `broadsheet accounts list` shows them.')


def has_admin(connection: Connection) -> bool:
    return bool(connection.scalar(select(select(accounts).where(accounts.c.role == "admin").exists())))


def refuse_if_only_admin(connection: Connection, reader: str) -> None:
    admins = connection.execute(select(accounts).where(accounts.c.role == "admin").limit(2)).all()
    if [admin.reader for admin in admins] == [reader]:
        raise ConflictError(f'"{admins[0].username}" is the only admin; make another first.')


def create(connection: Connection, username: str, password_hash: str, role: Role, reader: str | None) -> Account:
    # Never the username: whoever picked a name could then take over the reader who has it as an id.
    reader = reader or f"bs_account_{secrets.token_hex(12)}"
    if named(connection, username):
        raise ConflictError(f'The username "{username}" is taken.')
    if of_reader(connection, reader) or reader.startswith(store.GUEST_PREFIX):
        raise ConflictError(f'The reader "{reader}" is a guest, or has an account already.')
    account = Account(username=username, reader=reader, role=role, created_at=clock.now())
    store.touch(connection, [reader])
    secret = {"folded": folded(username), "password_hash": password_hash}
    connection.execute(insert(accounts), dict(account) | secret)
    _delete_first_admin_invitations(connection)
    return account


def change(connection: Connection, username: str, *, role: Role | None, password_hash: str | None) -> Account:
    """A session carries its role and was opened with the old password, so either change ends them all.

    A new password ends the reader's other tokens too, since whoever had the old one could make a feed token.
    """
    row = require(connection, username)
    values = {"role": role or row.role, "password_hash": password_hash or row.password_hash}
    if values != {"role": row.role, "password_hash": row.password_hash}:
        if values["role"] != "admin":
            refuse_if_only_admin(connection, row.reader)
        connection.execute(update(accounts).where(accounts.c.reader == row.reader).values(values))
        revocations.revoke(connection, [revocation_key(row.reader, "session")], until=clock.now() + SESSION_LIFETIME)
        if password_hash:
            revocations.revoke(connection, [revocation_key(row.reader)])
        _delete_first_admin_invitations(connection)
    return to_account(require(connection, username))


def remember_address(connection: Connection, reader: str, address: str) -> None:
    if row := of_reader(connection, reader):
        known = list(dict.fromkeys([address, *row.known_addresses]))[:MAX_KNOWN_ADDRESSES]
        connection.execute(update(accounts).where(accounts.c.reader == reader).values(known_addresses=known))


def invite(connection: Connection, role: Role, *, lasts: float, first: bool = False) -> dict[str, Any]:
    code = secrets.token_urlsafe(24)
    row = {"id": _digest(code), "role": role, "first": first, "expires_at": clock.now() + lasts}
    connection.execute(insert(invitations), row)
    return row | {"code": code}


def invited_role(connection: Connection, code: str) -> Role:
    valid = (invitations.c.id == _digest(code), invitations.c.expires_at > clock.now())
    role: Role | None = connection.scalar(select(invitations.c.role).where(*valid))
    if role is None:
        raise ForbiddenError("That invitation was used, has expired or was withdrawn; ask for a new one.")
    return role


def redeem(connection: Connection, code: str) -> Role:
    role = invited_role(connection, code)
    connection.execute(delete(invitations).where(invitations.c.id == _digest(code)))
    return role


def _delete_first_admin_invitations(connection: Connection) -> None:
    """Once there is an admin, delete the invitations that earlier starts printed, since they are still in the logs."""
    if has_admin(connection):
        connection.execute(delete(invitations).where(invitations.c.first))


def _digest(code: str) -> str:
    return hashlib.sha256(code.strip().encode()).hexdigest()[:32]
