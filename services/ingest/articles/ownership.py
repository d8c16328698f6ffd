"""Which feeds may change an article. Any feed can list any URL, but only its publisher speaks for it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, select

from services.common.db.database import upsert
from services.common.db.lookups import select_in
from services.common.text.urls import canonical_url
from services.ingest.articles.deduplication import key
from services.ingest.tables import owners

# The evidence that a feed is an article's publisher. Only the last is hard to forge, and it adds to either other.
IMPLIED = 1
DECLARED = 2
HOSTED = 4

# A feed declares a site by naming it, or by linking most of its items to it, and at least this many.
_MANY_LINKS = 5
_FEED_SUBDOMAIN = re.compile(r"^(feeds?|rss|atom|xml|syndication)\d?\.")
# Anyone can have a feed at these, so being there says nothing about whose it is.
_SHARED_HOSTS = re.compile(
    r"(^|\.)(feedburner\.com|feedproxy\.google\.com|feedpress\.(me|it)|feedblitz\.com|rss\.app|fetchrss\.com"
    r"|githubusercontent\.com|s3\.amazonaws\.com|storage\.googleapis\.com)$"
)
_OWNERS = select(owners)


class Claim(NamedTuple):
    """One feed's claim to be the publisher of one article."""

    feed: str
    publisher: int | None
    """The same for feeds that come from one server and name one site."""
    evidence: int

    def is_from_publisher_of(self, owner: "Claim") -> bool:
        """Whether this is the owner, or another feed of the same publisher."""
        same_publisher = self.publisher is not None and self.publisher == owner.publisher
        return self.feed == owner.feed or (same_publisher and self.evidence >= owner.evidence)

    def may_change(self, owner: "Claim", *, same_site: bool) -> bool:
        """`same_site` says whether the feed's link and the stored one are on one site, so that evidence compares."""
        outranks = self.evidence > owner.evidence or self.evidence == HOSTED + DECLARED
        return self.is_from_publisher_of(owner) or (same_site and outranks)


# For an article with no owner on record, such as one that the API posted.
UNKNOWN_OWNER = Claim("", None, DECLARED)


class Claimant:
    """A feed, as the addresses that it was fetched from, the site that it names and the links that it lists."""

    def __init__(self, feed: str, addresses: Sequence[str], site_url: str | None, links: Iterable[str]) -> None:
        self._feed = feed
        self._hosts = [host for host in map(site_of, addresses) if not _SHARED_HOSTS.search(host)]
        self._site = site_of(site_url or "")
        self._is_file = not addresses
        # A feed with no `<link>` is given its own server as its site.
        self._names_another_site = self._site not in ("", *map(site_of, addresses))
        self._linked = Counter(map(site_of, links))
        self._publisher = key(self._hosts[0], self._site) if self._hosts else None

    def claim_to(self, url: str) -> Claim:
        site = site_of(url)
        hosted = any(_is_within(site, host) or _FEED_SUBDOMAIN.sub("", host) == site for host in self._hosts)
        named = _is_within(site, self._site) or _is_within(self._site, site)
        mostly_linked = self._linked[site] >= _MANY_LINKS and 2 * self._linked[site] > self._linked.total()
        implied = not self._names_another_site and self._linked.keys() == {site}
        evidence = HOSTED * hosted + max(DECLARED * (named or mostly_linked), IMPLIED * implied)
        # Sharing a server does not make two feeds one publisher of a site that neither of them stands for.
        if not (hosted or named or (mostly_linked and self._names_another_site)):
            return Claim(self._feed, None, evidence)
        # A file has no server, so it takes more than its word to make it the same publisher as another file.
        publisher = key("file", self._site, site) if self._is_file and mostly_linked else self._publisher
        return Claim(self._feed, publisher, evidence)


def site_of(url: str) -> str:
    return urlsplit(canonical_url(url)).netloc.rpartition("@")[2]


def owners_of(connection: Connection, ids: Iterable[str]) -> dict[str, Claim]:
    found = select_in(connection, _OWNERS, owners.c.article, ids)
    return {row.article: Claim(row.feed, row.publisher, row.evidence) for row in found}


def save_owners(connection: Connection, claims: Mapping[str, Claim]) -> None:
    upsert(connection, owners, [{"article": article, **claim._asdict()} for article, claim in claims.items()])


def _is_within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
