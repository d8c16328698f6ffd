"""Who is calling. Keys and tokens are signed claims, so each service can verify them without calling profile."""

import hashlib
import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from itsdangerous import BadData, URLSafeSerializer

from services.common import clock
from services.common.errors import ForbiddenError, UnauthorizedError
from services.common.settings import Settings

Kind = Literal["server", "publishable", "reader", "guest", "session", "feed"]
KeyScope = Literal["read", "readers", "articles", "posts", "editorial", "monitor", "admin"]
# Only a reader's own tokens hold these two.
Scope = Literal[KeyScope, "own", "feed"]

ME = "me"
EVICTION_PREFIX = "copies of "
READER_SCOPES: tuple[Scope, ...] = ("read", "own")

_IMPLIED_SCOPES: dict[Scope, tuple[Scope, ...]] = {
    "readers": ("read", "own", "feed"),
    "articles": ("read",),
    "editorial": ("read",),
    "admin": ("read", "own", "feed", "readers", "articles", "posts", "editorial", "monitor"),
}


@dataclass(frozen=True)
class Caller:
    kind: Kind
    id: str
    scopes: tuple[Scope, ...]
    reader: str | None = None
    issued_at: float = 0.0
    expires_at: float | None = None
    address_hash: str | None = None
    """For a guest: a keyed hash of the address that asked for it."""

    def may(self, scope: Scope) -> bool:
        return scope in self.effective_scopes

    @cached_property
    def effective_scopes(self) -> frozenset[Scope]:
        return frozenset(implied for scope in self.scopes for implied in (scope, *_IMPLIED_SCOPES.get(scope, ())))

    @cached_property
    def revocation_keys(self) -> tuple[str, ...]:
        """The names under which it can be revoked."""
        return (
            (self.id, *(revocation_key(self.reader, kind) for kind in (None, self.kind))) if self.reader else (self.id,)
        )

    @property
    def network_hash(self) -> str | None:
        """The part of `address_hash` that all of one subscriber's addresses share."""
        return self.address_hash and self.address_hash.partition(".")[0]

    @property
    def sees_restricted(self) -> bool:
        """Only server keys do. Every other credential lives in a browser, even an admin's session."""
        return self.kind == "server" and self.may("articles")

    def reader_for(self, named: str | None) -> str | None:
        """The reader that a request is about, if this caller may act for them."""
        if named is None or (self.reader and named in (ME, self.reader)):
            return self.reader
        if self.may("readers"):
            return named
        if self.reader:
            raise ForbiddenError(f"This token reaches only its own reader; leave `reader` out, or say `{ME}`.")
        raise ForbiddenError("Naming a reader takes that reader's token, or a server key with the scope `readers`.")


ADMIN = Caller("server", "admin", ("admin",))
ANONYMOUS = Caller("publishable", "nobody", ())


def new_id() -> str:
    return secrets.token_hex(8)


def reader_caller(
    reader: str,
    *,
    lifetime: float | None,
    kind: Kind = "reader",
    scopes: tuple[Scope, ...] = READER_SCOPES,
    address_hash: str | None = None,
) -> Caller:
    now = clock.now()
    return Caller(kind, new_id(), scopes, reader, now, None if lifetime is None else now + lifetime, address_hash)


def revocation_key(reader: str, kind: Kind | None = None) -> str:
    """Names all of a reader's tokens, or those of one kind. It is a hash, as it is kept after they are erased."""
    return hashlib.sha256(f"{kind or ''}:{reader}".encode()).hexdigest()[:32]


def eviction_key(reader: str) -> str:
    """Revoking this ends no token, but makes the services evict the reader from their caches."""
    return EVICTION_PREFIX + revocation_key(reader)


class Signer:
    def __init__(self, settings: Settings) -> None:
        self._serializer = URLSafeSerializer(
            settings.signing_key.get_secret_value() if settings.signing_key else secrets.token_hex(),
            salt="broadsheet callers",
            signer_kwargs={"key_derivation": "hmac", "digest_method": hashlib.sha256},
        )

    def sign(self, caller: Caller) -> str:
        """The prefix tells people and secret scanners what they are looking at."""
        claims = [caller.kind, caller.id, caller.scopes, caller.reader, caller.issued_at, caller.expires_at]
        return f"bs_{caller.kind}_{self._serializer.dumps([*claims, caller.address_hash])}"

    def verify(self, credential: str) -> Caller:
        prefix, _, signed = credential.removeprefix("bs_").partition("_")
        try:
            kind, id_, scopes, *rest = self._serializer.loads(signed)
        except BadData:
            kind = None
        if kind != prefix:
            raise UnauthorizedError("This server does not know that key; `broadsheet key` prints the admin key.")
        return Caller(kind, id_, tuple(scopes), *rest)

    @property
    def fingerprint(self) -> str:
        """Identifies the signing key without revealing it."""
        return self.pseudonym("fingerprint")

    def key_for(self, purpose: str) -> bytes:
        return self._serializer.make_signer(purpose).derive_key()

    def pseudonym(self, text: str) -> str:
        return self._serializer.make_signer("pseudonyms").get_signature(text).decode()[:11]
