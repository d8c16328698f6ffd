"""One service's check of keys and tokens: their signature, their expiry, profile's revocations, and their rate."""

import hmac
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from fastapi import Request

from services.common import clock
from services.common.auth.callers import ADMIN, EVICTION_PREFIX, Caller, Signer
from services.common.auth.rate_limits import RateLimiter, client_address, network_of
from services.common.changefeed.follower import Mirror
from services.common.context import ServiceContext
from services.common.contracts.topics import REVOCATIONS, RevocationChange
from services.common.errors import UnauthorizedError

_CACHE_SIZE = 20_000

Evict = Callable[[Iterable[str]], None]
"""Drops from a cache the readers who have these revocation keys."""


class Authenticator:
    def __init__(self, context: ServiceContext, caches: Sequence[Evict] = ()) -> None:
        self._settings = settings = context.settings
        self.signer = Signer(settings)
        self.revocations = Mirror(context, REVOCATIONS, self._apply)
        self._caches = caches
        self._admin_key = settings.admin_key.get_secret_value().encode() if settings.admin_key else None
        self._verify = lru_cache(_CACHE_SIZE)(self.signer.verify)
        self._pseudonym = lru_cache(_CACHE_SIZE)(self.signer.pseudonym)
        self._revoked: dict[str, RevocationChange] = {}
        self._prune_at = 0.0
        self._by_reader = RateLimiter(settings.reader_requests_per_minute, clock.MINUTE, "requests for this reader")
        self._by_address = RateLimiter(settings.address_requests_per_minute, clock.MINUTE, "requests from this address")

    def identify(self, credential: str) -> Caller:
        if self._admin_key and hmac.compare_digest(credential.encode(), self._admin_key):
            return ADMIN
        caller = self._verify(credential)
        if caller.expires_at is not None and caller.expires_at <= clock.now():
            raise UnauthorizedError("That token has expired; get a new one.")
        for name in caller.revocation_keys:
            if name in self._revoked and caller.issued_at <= self._revoked[name].at:
                raise UnauthorizedError(f"That {'token' if caller.reader else 'key'} was revoked.")
        return caller

    def limit_rate(self, caller: Caller, request: Request) -> None:
        if caller.kind in ("publishable", "guest"):
            # Guests cost nothing to make, so they also share the rate limit of the address that made them.
            self._by_address.spend(caller.address_hash or self.address_hash(request, caller))
        if caller.reader:
            self._by_reader.spend(caller.reader)

    def address_hash(self, request: Request, caller: Caller) -> str:
        """A keyed hash of the client's address. The address itself is never stored.

        For IPv6 it is a hash of the /48, a dot and a hash of the /64, since one subscriber may be given a whole /48.
        """
        address = client_address(request, self._settings, trust_peer=caller.kind == "server")
        return ".".join(map(self._pseudonym, dict.fromkeys((network_of(address, 48), network_of(address)))))

    def origin(self, request: Request, caller: Caller) -> str | None:
        """Whose quota a request counts against: a reader's or a network's. A server key has no quota."""
        if caller.kind == "server":
            return None
        return (
            caller.network_hash
            or caller.reader
            or self._pseudonym(network_of(client_address(request, self._settings), 48))
        )

    def _apply(self, changes: list[RevocationChange]) -> None:
        self._revoked |= {change.id: change for change in changes}
        if (now := clock.now()) > self._prune_at:
            self._prune_at = now + clock.HOUR
            self._revoked = {name: each for name, each in self._revoked.items() if (each.until or now) >= now}
        self._verify.cache_clear()
        for evict in self._caches:
            evict(change.id.removeprefix(EVICTION_PREFIX) for change in changes)
