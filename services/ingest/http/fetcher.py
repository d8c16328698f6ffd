"""One GET, bounded in time and size, with its redirects checked and its failures put in plain words."""

import asyncio
import ssl
import zlib
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from weakref import WeakValueDictionary

import httpx

from services.common import clock
from services.common.errors import FormatError
from services.common.importing.dates import parse_date
from services.ingest.errors import FetchError
from services.ingest.formats.markup import web_address
from services.ingest.http.address_guard import AddedAddress, same_server
from services.ingest.http.connector import Connector, tls_error_in
from services.ingest.settings import IngestSettings

ROBOT_NAME = "Broadsheet"
MAX_REDIRECTS = 8
REQUESTS_PER_HOST = 4
# A request that takes longer than this gives up its slot, so that it cannot hold up the host's other feeds.
SLOT_SECONDS = 1.0

UrlCheck = Callable[[str], Awaitable[None]]

_ADVICE = {
    401: "It asks for a password; put one in the address, as https://name:password@host/.",
    403: "The site does not let feed readers in.",
    404: "The feed may have moved; look for its new address.",
    407: "The proxy asks for a password; put one in HTTP_PROXY, as http://name:password@host:port.",
    410: "The publisher has removed it for good.",
    429: "The site asks us to come less often.",
}


@dataclass(frozen=True, kw_only=True)
class Fetched:
    url: str
    moved_to: str | None  # Set when the redirects began with permanent ones.
    unchanged: bool
    headers: httpx.Headers
    body: bytes


class Fetcher:
    def __init__(self, settings: IngestSettings) -> None:
        self._deadline = settings.fetch_timeout_seconds
        self._max_bytes = int(settings.fetch_max_mb * 1e6)
        self._slots: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()
        self._connector = Connector(proxy_guards=settings.fetch_proxy_guards)
        self._headers = {
            "User-Agent": f"{ROBOT_NAME}/{version('broadsheet')} (self-hosted news reader)",
            "Accept": "application/rss+xml, application/atom+xml, application/feed+json, */*;q=0.8",
            "Accept-Encoding": "gzip",
        }

    async def get(
        self,
        url: str,
        *,
        added: AddedAddress,
        headers: Mapping[str, str] = {},
        check: UrlCheck | None = None,
        only: str = "",
    ) -> Fetched:
        """Fetch `url` for the feed that was `added`. `check` may refuse any address on the way.

        An answer whose content type lacks the word `only` is refused unread.
        """
        try:
            async with self._host_slot(httpx.URL(url)), asyncio.timeout(self._deadline):
                return await self._follow(url, added, headers, check, only)
        except (TimeoutError, httpx.TimeoutException) as error:
            raise FetchError(f"The site timed out: it did not finish answering in {self._deadline:g} s.") from error
        except (httpx.InvalidURL, UnicodeError, OverflowError) as error:
            raise FetchError("The address, or one that it leads to, is not valid.", final=True) from error
        except (httpx.HTTPError, OSError) as error:
            raise FetchError(_error_message(error)) from error

    @asynccontextmanager
    async def _host_slot(self, url: httpx.URL) -> AsyncIterator[None]:
        slots = self._slots.setdefault(url.netloc, asyncio.Semaphore(REQUESTS_PER_HOST))
        await slots.acquire()
        slot = asyncio.get_running_loop().create_future()
        slot.add_done_callback(lambda _: slots.release())
        timer = asyncio.get_running_loop().call_later(SLOT_SECONDS, slot.cancel)
        try:
            yield
        finally:
            timer.cancel()
            slot.cancel()

    async def _follow(
        self, url: str, added: AddedAddress, headers: Mapping[str, str], check: UrlCheck | None, only: str
    ) -> Fetched:
        moved_to, permanent = None, True
        for _ in range(MAX_REDIRECTS + 1):
            if check:
                await check(url)
            async with aclosing(await self._send(httpx.URL(url), added, headers)) as response:
                if not response.has_redirect_location:
                    _raise_for_status(response)
                    if only not in (kind := response.headers.get("content-type", only).lower()):
                        raise FetchError(f"The answer is {kind}, not {only}.", final=True)
                    unchanged = response.status_code == 304
                    body = b"" if unchanged else await self._read(response)
                    plain = str(httpx.URL(url).copy_with(userinfo=b""))  # Links are resolved against it.
                    return Fetched(
                        url=plain, moved_to=moved_to, unchanged=unchanged, headers=response.headers, body=body
                    )
            target = web_address(response.headers["location"], base=url)
            if not target:
                raise FetchError("Refused to follow a redirect to something that is not a web address.", final=True)
            permanent = permanent and response.status_code in (301, 308)
            url, moved_to = target, target if permanent else moved_to
        raise FetchError(f"The address redirects more than {MAX_REDIRECTS} times, probably in a loop.", final=True)

    async def _send(self, url: httpx.URL, added: AddedAddress, headers: Mapping[str, str]) -> httpx.Response:
        sent = httpx.Headers({**self._headers, **headers}, encoding="utf-8")
        typed = httpx.URL(added.url)
        is_own_server = same_server(url, typed)
        if typed.userinfo and is_own_server and url.scheme in (typed.scheme, "https"):
            sent["Authorization"] = f"Basic {b64encode(f'{typed.username}:{typed.password}'.encode()).decode()}"
        return await self._connector.send(url.copy_with(userinfo=b""), sent, trusted=added.trusted and is_own_server)

    async def _read(self, response: httpx.Response) -> bytes:
        """Read and decompress the body here, because httpx would decompress it without any size limit."""
        body, inflater, received = bytearray(), None, 0
        async for chunk in response.aiter_raw():
            # Feeds are also served as .gz files, which no header announces.
            if not received and (chunk.startswith(b"\x1f") or response.headers.get("content-encoding") == "deflate"):
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            received += len(chunk)
            try:
                body += inflater.decompress(chunk, self._max_bytes + 1 - len(body)) if inflater else chunk
            except zlib.error as error:
                raise FetchError("The site's compressed answer is damaged.") from error
            if max(received, len(body)) > self._max_bytes:
                raise FetchError(f"The answer is too large: the limit is {self._max_bytes / 1e6:g} MB.", final=True)
        return bytes(body)


def _raise_for_status(response: httpx.Response) -> None:
    status = response.status_code
    if not response.is_success and status != 304:
        advice = _ADVICE.get(status, "The fault is on its side." if status >= 500 else "")
        raise FetchError(
            f"The site answered {status} {httpx.codes.get_reason_phrase(status)}. {advice}".strip(),
            http_status=status,
            retry_after=_seconds_to_wait(response.headers.get("retry-after", "")),
        )


def _seconds_to_wait(retry_after: str) -> float | None:
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    try:
        return parse_date(retry_after).timestamp() - clock.now()
    except FormatError:
        return None


def _error_message(error: BaseException) -> str:
    if isinstance(refusal := tls_error_in(error), ssl.SSLCertVerificationError):
        return f"The site's TLS certificate cannot be trusted: {refusal.verify_message.rstrip('.')}."
    if refusal:
        return "No secure connection could be made. The site may speak only http://."
    if isinstance(error, httpx.ProxyError):
        return f"The proxy refused to connect to the site: {error}."
    if isinstance(error, httpx.ConnectError):
        return "Could not connect: the site is down or refuses connections."
    return "The site broke off the connection, or its answer was not HTTP."
