"""Articles that arrive in a feed: each item is recognised or added."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from more_itertools import chunked
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.db.lookups import MAX_BOUND_VALUES, select_in
from services.common.text.urls import canonical_url
from services.ingest.articles import deduplication, sightings, store, teasers
from services.ingest.articles.deduplication import KeyedItem, MatchKey
from services.ingest.articles.store import Row
from services.ingest.formats.items import Item, ParsedFeed
from services.ingest.tables import article_keys, articles, purged_keys

_NAMES = {MatchKey.URL, MatchKey.GUID}
_PURGED = select(purged_keys)


@dataclass(frozen=True, kw_only=True)
class FeedOrigin:
    """A subscription, or else a feed file."""

    id: str
    subscribed: bool = False
    section: str | None = None
    full_text: bool = False


@dataclass
class StoredItems:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)


def store_feed_items(connection: Connection, feed: ParsedFeed, origin: FeedOrigin) -> StoredItems:
    items, shared = deduplication.identify(feed.items, feed=origin.id, site_url=feed.site_url)
    keys = [key for one in items for key in one.keys.values()]
    owners = store.known_by(connection, keys)
    rows = store.rows_of(connection, set(owners.values()))
    seen = sightings.last_seen(connection, origin.id, rows)
    purged = {row.key for row in select_in(connection, _PURGED, purged_keys.c.key, set(keys) - set(owners))}
    matches = _match(items, owners, rows, seen)

    taken, now = StoredItems(), clock.now()
    changed: list[Row] = []
    sighted: list[tuple[KeyedItem, Row]] = []
    for place, one in enumerate(items):
        if old := matches.get(place):
            last = seen.get(old["id"])
            if old["deleted"]:
                # Keep up with its edits, so that it cannot drift out of recognition and return.
                store.remember(connection, {one.keys[clue]: old["id"] for clue in one.keys.keys() & _NAMES})
            if old["deleted"] or (last and last["fingerprint"] == one.fingerprint) or _is_older(one.item, old, last):
                continue
            row = _merged(old, one.item, origin, edited=last is not None)
            if row != old:
                changed.append(row)
                taken.updated.append(row["id"])
        elif deduplication.was_purged(one, purged):
            continue
        else:
            # Undated items keep the order that the feed gave them.
            row = _new_row(one, origin, now, latest=now - place / 1000, taken=rows)
            changed.append(row)
            taken.created.append(row["id"])
        sighted.append((one, row))

    for chunk in chunked(shared, MAX_BOUND_VALUES):
        # A URL that the API posted still names its article, whatever a feed does with it.
        from_feed = select(articles.c.from_feed).where(articles.c.id == article_keys.c.article).scalar_subquery()
        connection.execute(delete(article_keys).where(article_keys.c.key.in_(chunk), from_feed))
    store.save(connection, changed)
    if sighted:
        _note(connection, sighted, origin)
    return taken


def _match(
    items: Sequence[KeyedItem], owners: dict[int, str], rows: dict[str, Row], seen: dict[str, Row]
) -> dict[int, Row]:
    """The stored article for each item that has one. Strong clues choose first, and no article is taken twice."""
    matches: dict[int, Row] = {}
    free = dict(rows)
    for clue in MatchKey:
        for place, one in enumerate(items):
            row = free.get(owners.get(one.keys.get(clue, 0), ""))
            if not row or place in matches:
                continue
            if row["deleted"] or deduplication.is_same_article(one, clue, row, seen.get(row["id"])):
                matches[place] = free.pop(row["id"])
    return matches


def _new_row(one: KeyedItem, origin: FeedOrigin, now: float, *, latest: float, taken: Container[str]) -> Row:
    article = deduplication.short_id(one.keys[MatchKey.EXACT])
    # Two versions of one article may turn out to be two articles.
    while article in taken:
        article = deduplication.short_id(deduplication.key(article, now))
    published_at = one.item.published_at.timestamp() if one.item.published_at else latest
    return store.new_row(
        **_fields(one.item),
        id=article,
        from_feed=True,
        section=origin.section,
        feeds=[origin.id] if origin.subscribed else [],
        arrived_at=now,
        published_at=published_at if published_at <= now else latest,
    )


def _fields(item: Item) -> Row:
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


def _is_older(item: Item, old: Row, last: Row | None) -> bool:
    stale = item.updated_at and item.updated_at.timestamp() < (old["updated_at"] or 0)
    return bool(last and old["from_feed"] and stale)


def _merged(old: Row, item: Item, origin: FeedOrigin, *, edited: bool) -> Row:
    """An edit overwrites. Another feed's copy only fills gaps, or two feeds that differ would take turns."""
    row = old | {"feeds": sorted({*old["feeds"], origin.id})} if origin.subscribed else dict(old)
    if not old["from_feed"]:
        return row
    given = {name: value for name, value in _fields(item).items() if value}
    if canonical_url(item.url) == canonical_url(old["url"]):
        del given["url"]
    if teasers.is_teaser(item.body) and len(item.body) < len(old["body"]) and not teasers.is_teaser(old["body"]):
        given = {name: value for name, value in given.items() if name not in ("body", "body_html")}
    newer = given.get("updated_at", 0) > (old["updated_at"] or old["arrived_at"])
    row |= {name: value for name, value in given.items() if edited or newer or not old[name]}
    if row["body"] != item.body:
        row["body_html"] = old["body_html"]
    if item.published_at:
        # Never later: a corrected article does not go back to the top.
        row["published_at"] = min(old["published_at"], item.published_at.timestamp())
    return row | {"section": old["section"] or origin.section}


def _note(connection: Connection, sighted: Sequence[tuple[KeyedItem, Row]], origin: FeedOrigin) -> None:
    store.remember(connection, {key: row["id"] for one, row in sighted for key in one.keys.values()})
    sightings.record(connection, origin.id, sighted)
    if origin.full_text:
        # A page that several items share is not any one's text.
        teasers.queue(connection, origin.id, (row for one, row in sighted if MatchKey.URL in one.keys))
