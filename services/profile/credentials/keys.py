"""Publishable keys and server keys."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, func, insert, select, update

from services.common import clock
from services.common.auth.access import api_router
from services.common.auth.callers import Caller, KeyScope, Signer, new_id
from services.common.contracts.fields import ApiModel, Id, Page, Time
from services.common.errors import NotFoundError
from services.common.http.app import AuthenticatorDep, ContextDep
from services.common.http.status import StatusCount
from services.common.settings import Settings
from services.profile.credentials import revocations
from services.profile.tables import keys

router = api_router("keys")

KeyKind = Literal["publishable", "server"]


class KeyIn(ApiModel):
    name: Annotated[Id, Field(examples=["CMS"])]
    """For you to know it by."""
    kind: KeyKind = "server"
    """A publishable key goes in web pages. It reads what is published and makes guests, and takes no scopes."""
    scopes: list[KeyScope] = Field([], max_length=20, examples=[["articles", "readers"]])

    @model_validator(mode="after")
    def _scopes_fit_the_kind(self) -> Self:
        if self.kind == "server" and not self.scopes:
            raise ValueError("a server key needs `scopes`: read, readers, articles, posts, editorial, monitor or admin")
        if self.kind == "publishable" and set(self.scopes) - {"read"}:
            raise ValueError("anyone can see a publishable key, so it takes no scope but `read`")
        return self


class Key(ApiModel):
    id: str
    name: str
    kind: KeyKind
    scopes: list[KeyScope]
    hint: str
    """Its last four characters."""
    created_at: Time
    revoked_at: Time | None = None


class NewKey(Key):
    key: str
    """It is not stored, so it cannot be shown again."""


def signing_key_mismatches(settings: Settings) -> StatusCount:
    """For a backup that was restored without its signing key, or replicas that were given different ones."""
    others = select(func.count()).where(keys.c.revoked_at.is_(None), keys.c.signer != Signer(settings).fingerprint)
    fix = "Set BROADSHEET_SIGNING_KEY to that of the server that made them, or revoke them and make new ones."
    return StatusCount("keys made with another signing key", others, 0, fix)


@router.post("/v1/keys")
def create_key(body: KeyIn, context: ContextDep, authenticator: AuthenticatorDep) -> NewKey:
    """Make a key. It works at once, on every service."""
    caller = Caller(body.kind, new_id(), tuple(sorted(set(body.scopes))) or ("read",), issued_at=clock.now())
    secret = authenticator.signer.sign(caller)
    row = {"id": caller.id, "name": body.name, "kind": body.kind, "scopes": caller.scopes}
    key = Key.model_validate(row | {"hint": secret[-4:], "created_at": caller.issued_at})
    with context.database.write() as connection:
        connection.execute(insert(keys), key.model_dump() | {"signer": authenticator.signer.fingerprint})
    return NewKey(**key.model_dump(), key=secret)


@router.get("/v1/keys")
def list_keys(context: ContextDep) -> Page[Key]:
    """Every key that was made, the newest first."""
    with context.database.read() as connection:
        rows = connection.execute(select(keys).order_by(keys.c.created_at.desc()))
        return Page(items=[Key.model_validate(row._asdict()) for row in rows])


@router.delete("/v1/keys/{key}", status_code=204)
async def revoke_key(key: Id, context: ContextDep) -> None:
    """Revoke a key by its id. By the time of the reply, every running service refuses it."""

    def revoke(connection: Connection) -> None:
        ending = update(keys).where(keys.c.id == key).values(revoked_at=func.coalesce(keys.c.revoked_at, clock.now()))
        if not connection.execute(ending).rowcount:
            raise NotFoundError("There is no key with that id; `broadsheet keys list` shows the ids.")
        revocations.revoke(connection, [key])

    await context.database.write_async(revoke)
    await revocations.wait_until_applied(context)
