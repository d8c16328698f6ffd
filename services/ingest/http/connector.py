"""Sends one request to the address that the guard allowed, directly or through the operator's proxy."""

import ssl
from contextlib import suppress
from typing import Any
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from services.common.http.public_addresses import is_loopback
from services.ingest.errors import FetchError
from services.ingest.http.address_guard import allowed_addresses

_CONNECT_SECONDS_PER_ADDRESS = 3
# Connections are made by IP address, so one that was kept would skip the next host's certificate check.
_NO_KEEPALIVE = httpx.Limits(max_connections=None, max_keepalive_connections=0)
_ADVICE = "If your proxy itself refuses non-public addresses, set BROADSHEET_FETCH_PROXY_GUARDS=true."


class Connector:
    def __init__(self, *, proxy_guards: bool) -> None:
        self._proxy_guards = proxy_guards
        self._environment = getproxies_environment()
        self._transports: dict[str | None, httpx.AsyncHTTPTransport] = {}

    async def send(self, url: httpx.URL, headers: httpx.Headers, *, trusted: bool) -> httpx.Response:
        if not (proxy := self._proxy_for(url)):
            return await self._send_to_any(await allowed_addresses(url, trusted=trusted), url, headers, None)
        if self._proxy_guards or trusted:
            return await self._send_to(url.raw_host.decode(), url, headers, proxy)
        # A proxy that is given a name looks it up again, and may get another answer than the one that we checked.
        # Only a tunnel can be opened to an address and still name the site, and proxies tunnel only https.
        try:
            addresses = await allowed_addresses(url, trusted=trusted)
        except FetchError as error:
            raise FetchError(f"{error} {_ADVICE}", final=error.is_final) from error
        # httpcore cannot spell an IPv6 address for a proxy.
        usable = [address for address in addresses if ":" not in address] or addresses
        try:
            return await self._send_to_any(usable, url.copy_with(scheme="https"), headers, proxy)
        except httpx.ProxyError as error:
            raise FetchError(f"The proxy refused an https tunnel to {url.host}: {error}. {_ADVICE}") from error

    def _proxy_for(self, url: httpx.URL) -> str | None:
        proxy = self._environment.get(url.scheme)
        # A loopback address is never proxied, since the proxy would connect to its own machine.
        if not proxy or is_loopback(url.host) or proxy_bypass_environment(url.netloc.decode(), self._environment):
            return None
        if "://" in proxy and not proxy.startswith(("http://", "https://")):
            raise FetchError(f"{url.scheme.upper()}_PROXY must be an http:// or https:// address.")
        return proxy if "://" in proxy else f"http://{proxy}"

    async def _send_to_any(
        self, addresses: list[str], url: httpx.URL, headers: httpx.Headers, proxy: str | None
    ) -> httpx.Response:
        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._send_to(address, url, headers, proxy, connect_timeout=_CONNECT_SECONDS_PER_ADDRESS)
        return await self._send_to(addresses[-1], url, headers, proxy)

    async def _send_to(
        self,
        address: str,
        url: httpx.URL,
        headers: httpx.Headers,
        proxy: str | None,
        *,
        connect_timeout: float | None = None,
    ) -> httpx.Response:
        name = url.raw_host.decode()

        async def set_server_name(event: str, details: dict[str, Any]) -> None:
            # A tunnel ignores `sni_hostname`, and would check the certificate against the address.
            if event == "proxy.start_tls.started":
                details["server_hostname"] = name

        tls_name = {"trace": set_server_name} if proxy else {"sni_hostname": name}
        request = httpx.Request(
            "GET",
            url.copy_with(host=address),
            headers=headers,
            extensions={"timeout": {"connect": connect_timeout}, **tls_name},
        )
        request.headers["Host"] = url.netloc.decode()
        if proxy not in self._transports:
            self._transports[proxy] = httpx.AsyncHTTPTransport(proxy=proxy, limits=_NO_KEEPALIVE)
        try:
            return await self._transports[proxy].handle_async_request(request)
        except httpx.ConnectError as error:
            if proxy and not tls_error_in(error):
                raise FetchError("Could not connect to the proxy: it is down or refuses connections.") from error
            raise


def tls_error_in(error: BaseException) -> ssl.SSLError | None:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    return cause
