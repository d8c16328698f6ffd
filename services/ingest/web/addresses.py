"""Which addresses a feed may lead us to. A stranger's link must not reach the operator's own network."""

import asyncio
import socket
from ipaddress import IPv6Address, ip_address, ip_network

import httpx

from services.ingest.errors import FetchError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These forms carry an IPv4 address inside, and that is where the packets end up.
        if inner := ip.ipv4_mapped or ip.sixtofour or (ip in _NAT64 and ip_address(ip.packed[-4:])):
            return is_public(str(inner))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def same_server(one: httpx.URL, other: httpx.URL) -> bool:
    """Another port is another program, but http and https on their usual ports are one site."""
    return (one.host, one.port) == (other.host, other.port)


async def allowed_addresses(url: httpx.URL, *, trusted: httpx.URL) -> list[str]:
    """The IP addresses to connect to. Connecting to these, not to the name, leaves DNS no second answer."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchError(f"The name {url.host} was not found. Check the address's spelling.") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not same_server(url, trusted) and not all(map(is_public, addresses)):
        raise FetchError(
            f"Refused to follow a link or redirect to {url.netloc.decode()}, which is not a public address. "
            "If you trust it, add that address as a feed."
        )
    return addresses
