"""Tokens that reach one reader's data: a guest's, a signed-in reader's, and a feed's."""

import secrets
from typing import Annotated

from fastapi import Request
from pydantic import Field

from services.common import clock
from services.common.auth.access import CallerDep, PrivateParam, allow, api_router
from services.common.auth.callers import Caller, new_id, reader_caller, revocation_key
from services.common.auth.rate_limits import RateLimiter
from services.common.contracts.fields import PRINTABLE, ApiModel, Id, Time
from services.common.http.app import AuthenticatorDep, ContextDep, component
from services.profile.credentials import revocations
from services.profile.events.crawlers import is_crawler
from services.profile.privacy.merging import adopt_guest
from services.profile.readers.store import GUEST_PREFIX
from services.profile.settings import ProfileSettings

router = api_router("tokens")

GUEST_LIFETIME = 400 * clock.DAY

GuestToken = Annotated[str | None, Field(max_length=2_000, pattern=PRINTABLE)]


class GuestRateLimiter(RateLimiter):
    def __init__(self, settings: ProfileSettings) -> None:
        super().__init__(settings.guests_per_hour, clock.HOUR, "new guests from this address")


class TokenIn(ApiModel):
    expires_in: int = Field(int(clock.DAY), ge=1, le=int(90 * clock.DAY))
    """Seconds."""
    guest_token: GuestToken = None
    """The token that this browser had as a guest. What the guest did becomes the reader's."""


class Token(ApiModel):
    reader: str | None
    """Null for a crawler or a private request, whose token gets lists and can record nothing."""
    token: str
    expires_at: Time


class ReaderToken(Token):
    merged: bool
    """False when no guest's token was given, or one that is not valid. That never stops a login."""


class FeedToken(ApiModel):
    token: str
    """It opens the reader's Atom feed and nothing else, until it is revoked."""


@router.post("/v1/guests")
@allow("read")
async def create_guest(
    request: Request,
    caller: CallerDep,
    authenticator: AuthenticatorDep,
    rate: Annotated[GuestRateLimiter, component(GuestRateLimiter)],
    private: PrivateParam = False,
) -> Token:
    """A new anonymous reader. Nothing is stored until they do something."""
    origin, now = caller.address_hash or authenticator.address_hash(request, caller), clock.now()
    rate.spend(origin)
    if private or is_crawler(request):
        guest = Caller("publishable", new_id(), ("read",), None, now, now + clock.HOUR)
    else:
        guest = reader_caller(
            GUEST_PREFIX + secrets.token_hex(12), lifetime=GUEST_LIFETIME, kind="guest", address_hash=origin
        )
    return Token(reader=guest.reader, token=authenticator.signer.sign(guest), expires_at=guest.expires_at)


@router.post("/v1/readers/{reader:path}/tokens")
@allow("readers")
async def create_reader_token(
    reader: Id, context: ContextDep, authenticator: AuthenticatorDep, body: TokenIn | None = None
) -> ReaderToken:
    """Call this from your server when a reader logs in, and hand the token to their browser."""
    body = body or TokenIn()
    merged = await adopt_guest(context, authenticator, body.guest_token, reader)
    caller = reader_caller(reader, lifetime=body.expires_in)
    return ReaderToken(
        reader=reader, token=authenticator.signer.sign(caller), expires_at=caller.expires_at, merged=merged
    )


@router.delete("/v1/readers/{reader:path}/tokens", status_code=204)
@allow("own")
async def revoke_reader_tokens(reader: Id, context: ContextDep) -> None:
    """Log a reader out everywhere: end every token, session and feed token that they have been given."""
    await context.database.write_async(lambda connection: revocations.revoke(connection, [revocation_key(reader)]))
    await revocations.wait_until_applied(context)


@router.post("/v1/readers/{reader:path}/feed-token")
@allow("own")
async def create_feed_token(reader: Id, authenticator: AuthenticatorDep) -> FeedToken:
    """A token for the address of a reader's Atom feed. Earlier ones keep working."""
    return FeedToken(
        token=authenticator.signer.sign(reader_caller(reader, lifetime=None, kind="feed", scopes=("feed",)))
    )


@router.delete("/v1/readers/{reader:path}/feed-token", status_code=204)
@allow("own")
async def revoke_feed_tokens(reader: Id, context: ContextDep) -> None:
    """End all of a reader's feed tokens."""
    await context.database.write_async(
        lambda connection: revocations.revoke(connection, [revocation_key(reader, "feed")])
    )
    await revocations.wait_until_applied(context)
