"""The guard against server-side request forgery: a stranger's link must not reach the operator's own network."""

import asyncio
import socket

import httpx

from services.common.http.public_addresses import is_public
from services.ingest.errors import FetchError


def same_server(one: httpx.URL, other: httpx.URL) -> bool:
    """Whether host and port match. http and https on their default ports count as one server."""
    return (one.host, one.port) == (other.host, other.port)


async def allowed_addresses(url: httpx.URL, *, trusted: httpx.URL) -> list[str]:
    """The checked IP addresses. Connecting to these, and not to the name, prevents DNS rebinding."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchError(f"The name {url.host} was not found. Check the address's spelling.") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not same_server(url, trusted) and not all(map(is_public, addresses)):
        raise FetchError(
            f"Refused to follow a link or redirect to {url.netloc.decode()}, which is not a public address. "
            "If you trust it, add that address as a feed.",
            final=True,
        )
    return addresses
