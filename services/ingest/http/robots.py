"""What each site's robots.txt lets us read (RFC 9309)."""

from urllib.parse import urljoin

from protego import Protego

from services.common import clock
from services.ingest.errors import FetchError
from services.ingest.http.address_guard import AddedAddress
from services.ingest.http.fetcher import ROBOT_NAME, Fetcher

_KEPT_FOR = 6 * clock.HOUR
_SITES_KEPT = 500
_MAX_BYTES = 512_000


class Robots:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._rules: dict[str, tuple[float, Protego]] = {}

    async def check(self, url: str, *, added: AddedAddress) -> None:
        if not (await self._rules_for(url, added)).can_fetch(url, ROBOT_NAME):
            raise FetchError("The site's robots.txt forbids reading this page.", http_status=403)

    def crawl_delay(self, url: str) -> float:
        known = self._rules.get(_address(url))
        return (known and known[1].crawl_delay(ROBOT_NAME)) or 0

    async def _rules_for(self, url: str, added: AddedAddress) -> Protego:
        address = _address(url)
        read_at, rules = self._rules.get(address, (0.0, None))
        if rules is None or clock.now() - read_at > _KEPT_FOR:
            try:
                text = (await self._fetcher.get(address, added=added)).body[:_MAX_BYTES]
            except FetchError as error:
                # A missing file allows everything, but a server error does not.
                if not (error.http_status and error.is_final):
                    raise
                text = b""
            rules = Protego.parse(text.decode("utf-8-sig", errors="replace"))
            if len(self._rules) >= _SITES_KEPT:
                del self._rules[next(iter(self._rules))]
            self._rules[address] = clock.now(), rules
        return rules


def _address(url: str) -> str:
    return urljoin(url, "/robots.txt")
