"""The guard against server-side request forgery: a stranger's link must not reach the operator's own network."""

import asyncio
import socket
from typing import NamedTuple

import httpx

from services.common.http.public_addresses import is_public
from services.ingest.errors import FetchError


class AddedAddress(NamedTuple):
    """A feed's address as it was typed. Its server alone gets its password."""

    url: str
    trusted: bool
    """Whether the admin typed it, so that its server may be a private one."""


def same_server(one: httpx.URL, other: httpx.URL) -> bool:
    """Whether host and port match. http and https on their default ports count as one server."""
    return (one.host, one.port) == (other.host, other.port)


async def allowed_addresses(url: httpx.URL, *, trusted: bool) -> list[str]:
    """The checked IP addresses. Connecting to these, and not to the name, prevents DNS rebinding."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchError(f"The name {url.host} was not found. Check the address's spelling.") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not trusted and not all(map(is_public, addresses)):
        raise FetchError(
            f"Refused to connect to {url.netloc.decode()}, which is not a public address. "
            "If it can be trusted, the admin can add that address as a feed.",
            final=True,
        )
    return addresses
