"""Articles that arrive in a feed: each item either updates the article that it matches or adds a new one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from more_itertools import chunked
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.contracts.articles import TEXT_FIELDS
from services.common.db.lookups import MAX_BOUND_VALUES, select_in
from services.common.text.urls import canonical_url
from services.ingest.articles import deduplication, feed_membership, full_text_queue, ownership, store
from services.ingest.articles.deduplication import KeyedItem, MatchKey
from services.ingest.articles.ownership import UNKNOWN_OWNER, Claim, Claimant, site_of
from services.ingest.articles.store import RowDict
from services.ingest.formats.items import Item, ParsedFeed
from services.ingest.tables import article_keys, pages, purged_keys

_IDENTIFYING_KEYS = {MatchKey.URL, MatchKey.GUID}
_PURGED = select(purged_keys)
_WITHDRAWN = _PURGED.where(purged_keys.c.withdrawn)


@dataclass(frozen=True, kw_only=True)
class FeedOrigin:
    """Where items came from: a subscription, or an imported feed file."""

    id: str
    subscribed: bool = False
    addresses: tuple[str, ...] = ()
    """A subscription's address as it was typed, and the one that answered."""
    section: str | None = None
    full_text: bool = False


@dataclass
class StoredItems:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)


def store_feed_items(connection: Connection, feed: ParsedFeed, origin: FeedOrigin) -> StoredItems:
    return _FeedImport(connection, feed, origin).run()


class _FeedImport:
    """One document's items, what is stored about them, and the changes that they make."""

    def __init__(self, connection: Connection, feed: ParsedFeed, origin: FeedOrigin) -> None:
        self._connection, self._origin, self._now = connection, origin, clock.now()
        self._claimant = Claimant(origin.id, origin.addresses, feed.site_url, (item.url for item in feed.items))
        self._items, self._shared = deduplication.keyed_items(feed.items, feed=origin.id, site_url=feed.site_url)
        keys = {key for keyed in self._items for key in keyed.keys.values()}
        self._articles = store.articles_by_key(connection, keys | self._shared)
        self._rows = store.rows_of(connection, set(self._articles.values()))
        self._seen = feed_membership.last_sightings(connection, origin.id, self._rows)
        self._owners = ownership.owners_of(connection, {*self._rows, *map(_first_id, self._items)})
        # Importing a file asks for its articles again, which a poll does not.
        unwanted = _PURGED if origin.subscribed else _WITHDRAWN
        self._purged = {row.key for row in select_in(connection, unwanted, purged_keys.c.key, keys - {*self._articles})}

        self._stored = StoredItems()
        self._changed: list[RowDict] = []
        self._sighted: list[tuple[KeyedItem, RowDict]] = []
        self._claims: dict[str, Claim] = {}
        self._keys: dict[int, str] = {}
        self._taken_over: list[str] = []

    def run(self) -> StoredItems:
        matches = self._match()
        for position, keyed in enumerate(self._items):
            old = matches.get(position)
            if old and not self._may_change(keyed.item.url, old):
                self._list(keyed, old)
            elif self._links_to_anothers_article(keyed):
                continue
            elif old:
                self._update(keyed, old)
            elif not deduplication.was_purged(keyed, self._purged):
                # Undated items keep the order that the feed gave them.
                self._add(keyed, latest=self._now - position / 1000)
        self._save()
        return self._stored

    def _match(self) -> dict[int, RowDict]:
        """The stored article for each item that has one. Stronger keys match first, and no article matches twice."""
        matches: dict[int, RowDict] = {}
        free = dict(self._rows)
        for kind in MatchKey:
            for position, keyed in enumerate(self._items):
                row = free.get(self._articles.get(keyed.keys.get(kind, 0), ""))
                if row and position not in matches and self._is_match(keyed, kind, row):
                    matches[position] = free.pop(row["id"])
        return matches

    def _is_match(self, keyed: KeyedItem, kind: MatchKey, row: RowDict) -> bool:
        url = keyed.item.url
        if row["deleted"]:
            return True
        if self._may_change(url, row):
            return deduplication.is_same_article(keyed, kind, row, self._seen.get(row["id"]))
        # A publisher's article on its own site is not another site's, whatever guid or link that one has used.
        if row["from_feed"] and site_of(url) != site_of(row["url"]) and self._claimant.claim_to(url).evidence:
            return False
        # Only the publisher can tell us that it has reused a link, so this feed's last sighting is left out.
        return deduplication.is_same_article(keyed, kind, row, None)

    def _may_change(self, url: str, row: RowDict) -> bool:
        owner = self._owners.get(row["id"], UNKNOWN_OWNER)
        if owner.feed == self._origin.id:
            return True
        return self._claimant.claim_to(url).may_change(owner, same_site=site_of(url) == site_of(row["url"]))

    def _holder(self, key: int) -> RowDict | None:
        return self._rows.get(self._articles.get(key, ""))

    def _links_to_anothers_article(self, keyed: KeyedItem) -> bool:
        """Such an item would put a second article at that URL, under its publisher's name."""
        url = keyed.item.url
        row = self._holder(deduplication.url_key(url))
        return row is not None and not self._may_change(url, row) and site_of(url) == site_of(row["url"])

    def _list(self, keyed: KeyedItem, old: RowDict) -> None:
        """Record that this feed carries another publisher's article."""
        if old["deleted"]:
            return
        # A guid matches only together with the article's text or date, so a stranger's cannot capture another article.
        if (guid := keyed.keys.get(MatchKey.GUID)) and guid not in self._articles:
            self._keys[guid] = old["id"]
        self._sight(keyed, old, self._carried(old))

    def _update(self, keyed: KeyedItem, old: RowDict) -> None:
        article, item, last = old["id"], keyed.item, self._seen.get(old["id"])
        if old["deleted"]:
            # Record a withdrawn article's new URL and guid, or after several edits it would come back as new.
            self._attach_keys(keyed, article, keyed.keys.keys() & _IDENTIFYING_KEYS)
            return
        claim, owner = self._claimant.claim_to(item.url), self._owners.get(article)
        if owner and owner.feed == claim.feed and site_of(item.url) == site_of(old["url"]):
            # Evidence depends on the feed's other items, and the owner must not lose its article when they change.
            claim = claim._replace(evidence=max(claim.evidence, owner.evidence))
        if old["from_feed"] and owner and claim.evidence > owner.evidence and not claim.is_from_publisher_of(owner):
            # Nothing is kept of a stranger's copy, not even where the publisher leaves a gap.
            self._taken_over.append(article)
            row = old | dict.fromkeys(TEXT_FIELDS) | self._content(item, latest=old["arrived_at"])
        elif _is_older(item, old, last):
            return
        elif last and last["fingerprint"] == keyed.fingerprint:
            if old["from_feed"] and (owner is None or (owner.feed == claim.feed and owner.publisher is None)):
                self._claims[article] = claim
            return
        else:
            row = _merged(old, item, self._origin, edited=last is not None)
        self._claims[article] = claim
        self._attach_keys(keyed, article, keyed.keys)
        self._sight(keyed, old, self._carried(row))

    def _add(self, keyed: KeyedItem, *, latest: float) -> None:
        article = _first_id(keyed)
        # Two versions of one article may turn out to be two articles.
        while article in self._rows or article in self._owners:
            article = deduplication.short_id(deduplication.key(article, self._now))
        content = self._content(keyed.item, latest=latest)
        row = self._carried(store.new_row(**content, id=article, from_feed=True, arrived_at=self._now))
        self._claims[article] = self._claimant.claim_to(keyed.item.url)
        self._attach_keys(keyed, article, keyed.keys)
        self._changed.append(row)
        self._sighted.append((keyed, row))
        self._stored.created.append(article)

    def _content(self, item: Item, *, latest: float) -> RowDict:
        """`latest` stands in for a missing or future date."""
        given = item.published_at.timestamp() if item.published_at else latest
        return _fields(item) | {
            "section": self._origin.section,
            "published_at": given if given <= self._now else latest,
        }

    def _carried(self, row: RowDict) -> RowDict:
        return row | {"feeds": sorted({*row["feeds"], self._origin.id})} if self._origin.subscribed else row

    def _sight(self, keyed: KeyedItem, old: RowDict, row: RowDict) -> None:
        if row != old:
            self._changed.append(row)
            self._stored.updated.append(row["id"])
        last = self._seen.get(row["id"])
        if row != old or not last or last["fingerprint"] != keyed.fingerprint:
            self._sighted.append((keyed, row))

    def _attach_keys(self, keyed: KeyedItem, article: str, kinds: Iterable[MatchKey]) -> None:
        for kind in kinds:
            holder = self._holder(keyed.keys[kind])
            if kind is not MatchKey.GUID or not holder or self._may_change(keyed.item.url, holder):
                self._keys[keyed.keys[kind]] = article

    def _save(self) -> None:
        connection, origin = self._connection, self._origin
        # A key still names its article if the API or another publisher gave it, whatever this feed does with it.
        holders = {key: row for key in self._shared if (row := self._holder(key)) and row["from_feed"]}
        void = [key for key, row in holders.items() if self._may_change(row["url"], row)]
        for keys in chunked(void, MAX_BOUND_VALUES):
            connection.execute(delete(article_keys).where(article_keys.c.key.in_(keys)))
        for ids in chunked(self._taken_over, MAX_BOUND_VALUES):
            for table in (article_keys, pages):
                connection.execute(delete(table).where(table.c.article.in_(ids)))
        store.save(connection, self._changed)
        store.save_keys(connection, self._keys)
        claims = {article: claim for article, claim in self._claims.items() if claim != self._owners.get(article)}
        ownership.save_owners(connection, claims)
        if self._sighted:
            feed_membership.record_sightings(connection, origin.id, self._sighted)
        if origin.full_text:
            # A page that several items link to is not the full text of any one of them.
            own = (row for keyed, row in self._sighted if row["id"] in self._claims and MatchKey.URL in keyed.keys)
            full_text_queue.queue(connection, origin.id, own)


def _first_id(keyed: KeyedItem) -> str:
    return deduplication.short_id(keyed.keys[MatchKey.EXACT])


def _fields(item: Item) -> RowDict:
    return {
        **item.metadata,
        "url": item.url,
        "title": item.title,
        "summary": item.summary,
        "source": deduplication.publisher(item.url),
        "tags": list(item.tags),
        "body": item.body,
        "body_html": item.body_html,
        "updated_at": min(item.updated_at.timestamp(), clock.now()) if item.updated_at else None,
    }


def _is_older(item: Item, old: RowDict, last: RowDict | None) -> bool:
    stale = item.updated_at and item.updated_at.timestamp() < (old["updated_at"] or 0)
    return bool(last and old["from_feed"] and stale)


def _merged(old: RowDict, item: Item, origin: FeedOrigin, *, edited: bool) -> RowDict:
    """An edit overwrites. The copy in a publisher's other feed only fills gaps, or the two would take turns."""
    row = dict(old)
    if not old["from_feed"]:
        return row
    given = {name: value for name, value in _fields(item).items() if value}
    if canonical_url(item.url) == canonical_url(old["url"]):
        del given["url"]
    if (
        full_text_queue.is_teaser(item.body)
        and len(item.body) < len(old["body"])
        and not full_text_queue.is_teaser(old["body"])
    ):
        given = {name: value for name, value in given.items() if name not in ("body", "body_html")}
    newer = given.get("updated_at", 0) > (old["updated_at"] or old["arrived_at"])
    row |= {name: value for name, value in given.items() if edited or newer or not old[name]}
    if row["body"] != item.body:
        row["body_html"] = old["body_html"]
    if item.published_at:
        # The date never moves later, so that a corrected article does not return to the top of lists.
        row["published_at"] = min(old["published_at"], item.published_at.timestamp())
    return row | {"section": old["section"] or origin.section}
