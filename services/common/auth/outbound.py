"""Who may make Broadsheet connect to an address."""

from collections.abc import Collection
from urllib.parse import urlsplit

from services.common.auth.callers import Caller
from services.common.http.public_addresses import is_public_host


def may_connect_to(caller: Caller, url: str, *, schemes: Collection[str]) -> bool:
    """Errors and articles show what a server answered, so only the admin may name one on the operator's network."""
    address = urlsplit(url)
    return caller.may("admin") or (address.scheme in schemes and is_public_host(address.hostname or ""))
