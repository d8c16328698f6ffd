"""Rate limits, and the address that they count against. Each replica counts by itself, in memory."""

import ipaddress
import math
import threading
from collections.abc import Hashable
from functools import lru_cache

from cachetools import LRUCache
from fastapi import Request

from services.common import clock
from services.common.errors import TooManyError
from services.common.settings import Network, Settings

_MAX_TRACKED = 100_000


class RateLimiter:
    """A token bucket: each key may spend `count` at once, which refills evenly over `seconds`."""

    def __init__(self, count: int, seconds: float, what: str = "") -> None:
        self._seconds = seconds
        self._seconds_per_token = seconds / count
        self._what = what
        self._full_at = LRUCache[Hashable, float](_MAX_TRACKED)
        self._lock = threading.Lock()

    def try_spend(self, key: Hashable, cost: int = 1) -> float:
        """Returns 0 if the cost was spent, or else the seconds to wait until it can be."""
        now = clock.now()
        with self._lock:
            seconds_to_refill = max(self._full_at.get(key, now) - now, 0) + cost * self._seconds_per_token
            # Half a step of tolerance, so that rounding errors never refuse the last request that is allowed.
            if seconds_to_refill > self._seconds + self._seconds_per_token / 2:
                return seconds_to_refill - self._seconds
            self._full_at[key] = now + seconds_to_refill
        return 0

    def spend(self, key: Hashable, cost: int = 1) -> None:
        if wait := math.ceil(self.try_spend(key, cost)):
            raise TooManyError(f"Too many {self._what}; try again in {wait} s.", wait=wait)

    def refund(self, key: Hashable) -> None:
        with self._lock:
            if key in self._full_at:
                self._full_at[key] -= self._seconds_per_token


def client_address(request: Request, settings: Settings, *, trust_peer: bool = False) -> str:
    """The nearest hop that is not a trusted proxy. `trust_peer` trusts the peer too, as when it has a server key."""
    hops = [hop for header in request.headers.getlist("x-forwarded-for") for hop in header.split(",")]
    address = request.client.host if request.client else ""
    while hops and (trust_peer or _is_among(address, settings.trusted_proxies)):
        address, trust_peer = hops.pop().strip(), False
    return address


@lru_cache(4096)
def network_of(address: str, ipv6_prefix: int = 64) -> str:
    """One household has one IPv4 address, but a whole /64 of IPv6."""
    parsed = _parsed(address)
    return str(ipaddress.ip_network((parsed, ipv6_prefix), strict=False) if parsed and parsed.version == 6 else parsed)


def _is_among(address: str, networks: tuple[Network, ...]) -> bool:
    return bool(networks) and (parsed := _parsed(address)) is not None and any(parsed in each for each in networks)


@lru_cache(4096)
def _parsed(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    # Some proxies add the client's port.
    host = address.rpartition(":")[0] if address.count(":") == 1 else address.removeprefix("[").partition("]")[0]
    try:
        parsed = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(parsed, "ipv4_mapped", None) or parsed
