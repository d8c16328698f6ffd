"""Argon2id hashes, and the throttle on guessing."""

import asyncio
import secrets
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from services.common import clock
from services.common.auth.rate_limits import RateLimiter

_HASHER = PasswordHasher()
# A hash takes 64 MiB, so simultaneous sign-ins queue rather than filling the memory.
_WORKERS = ThreadPoolExecutor(2, "argon2")


async def hashed(password: str) -> str:
    return await asyncio.wrap_future(_WORKERS.submit(_HASHER.hash, _as_bytes(password)))


class Throttle:
    """Only failures count. Many addresses cannot guess on for ever, nor lock out one that the owner has used."""

    def __init__(self) -> None:
        self._by_address = RateLimiter(30, 15 * clock.MINUTE, "failed sign-ins from this address")
        self._by_pair = RateLimiter(5, 15 * clock.MINUTE, "wrong passwords")
        self._by_account = RateLimiter(50, clock.HOUR, "wrong passwords")
        self.sign_ups = RateLimiter(60, clock.HOUR, "sign-ups from this address")

    async def matches(self, password: str, stored: str | None, *, username: str, origin: str, known: bool) -> bool:
        """An origin that is `known` to the account does not share the allowance that all the others can spend."""
        # Failures are counted by the stored hash, so that a new password lifts the lock. Each attempt is counted before
        # it is checked and refunded if it is right, since guesses may come all at once.
        target = stored or username
        allowances = [(self._by_address, origin), (self._by_pair, f"{origin} {target}")]
        if not known:
            allowances.append((self._by_account, target))
        for rate, key in allowances:
            rate.spend(key)
        if right := await asyncio.wrap_future(_WORKERS.submit(_verify, stored, password)):
            for rate, key in allowances:
                rate.refund(key)
        return right


def _verify(stored: str | None, password: str) -> bool:
    try:
        return _HASHER.verify(stored or _decoy(), _as_bytes(password))
    except VerifyMismatchError:
        return False


@cache
def _decoy() -> str:
    """Makes an unknown name take as long as a known one."""
    return _HASHER.hash(secrets.token_bytes())


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", password).encode()
