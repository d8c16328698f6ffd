"""Articles that arrive in a feed: each item either updates the article that it matches or adds a new one."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from more_itertools import chunked
from sqlalchemy import Connection, delete, select

from services.common import clock
from services.common.db.lookups import MAX_BOUND_VALUES, select_in
from services.common.text.urls import canonical_url
from services.ingest.articles import deduplication, feed_membership, full_text_queue, store
from services.ingest.articles.deduplication import KeyedItem, MatchKey
from services.ingest.articles.store import RowDict
from services.ingest.formats.items import Item, ParsedFeed
from services.ingest.tables import article_keys, articles, purged_keys

_IDENTIFYING_KEYS = {MatchKey.URL, MatchKey.GUID}
_PURGED = select(purged_keys)


@dataclass(frozen=True, kw_only=True)
class FeedOrigin:
    """Where items came from: a subscription, or an imported feed file."""

    id: str
    subscribed: bool = False
    section: str | None = None
    full_text: bool = False


@dataclass
class StoredItems:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)


def store_feed_items(connection: Connection, feed: ParsedFeed, origin: FeedOrigin) -> StoredItems:
    items, shared = deduplication.keyed_items(feed.items, feed=origin.id, site_url=feed.site_url)
    keys = [key for keyed in items for key in keyed.keys.values()]
    owners = store.articles_by_key(connection, keys)
    rows = store.rows_of(connection, set(owners.values()))
    seen = feed_membership.last_sightings(connection, origin.id, rows)
    purged = {row.key for row in select_in(connection, _PURGED, purged_keys.c.key, set(keys) - set(owners))}
    matches = _match(items, owners, rows, seen)

    stored, now = StoredItems(), clock.now()
    changed: list[RowDict] = []
    sighted: list[tuple[KeyedItem, RowDict]] = []
    for position, keyed in enumerate(items):
        if old := matches.get(position):
            last = seen.get(old["id"])
            if old["deleted"]:
                # Record a withdrawn article's new URL and guid, or after several edits it would come back as new.
                store.save_keys(
                    connection, {keyed.keys[kind]: old["id"] for kind in keyed.keys.keys() & _IDENTIFYING_KEYS}
                )
            if (
                old["deleted"]
                or (last and last["fingerprint"] == keyed.fingerprint)
                or _is_older(keyed.item, old, last)
            ):
                continue
            row = _merged(old, keyed.item, origin, edited=last is not None)
            if row != old:
                changed.append(row)
                stored.updated.append(row["id"])
        elif deduplication.was_purged(keyed, purged):
            continue
        else:
            # Undated items keep the order that the feed gave them.
            row = _new_row(keyed, origin, now, latest=now - position / 1000, used_ids=rows)
            changed.append(row)
            stored.created.append(row["id"])
        sighted.append((keyed, row))

    for chunk in chunked(shared, MAX_BOUND_VALUES):
        # A URL that the API posted still names its article, whatever a feed does with it.
        from_feed = select(articles.c.from_feed).where(articles.c.id == article_keys.c.article).scalar_subquery()
        connection.execute(delete(article_keys).where(article_keys.c.key.in_(chunk), from_feed))
    store.save(connection, changed)
    if sighted:
        _record_items(connection, sighted, origin)
    return stored


def _match(
    items: Sequence[KeyedItem], owners: dict[int, str], rows: dict[str, RowDict], seen: dict[str, RowDict]
) -> dict[int, RowDict]:
    """The stored article for each item that has one. Stronger keys match first, and no article matches twice."""
    matches: dict[int, RowDict] = {}
    free = dict(rows)
    for kind in MatchKey:
        for position, keyed in enumerate(items):
            row = free.get(owners.get(keyed.keys.get(kind, 0), ""))
            if not row or position in matches:
                continue
            if row["deleted"] or deduplication.is_same_article(keyed, kind, row, seen.get(row["id"])):
                matches[position] = free.pop(row["id"])
    return matches


def _new_row(keyed: KeyedItem, origin: FeedOrigin, now: float, *, latest: float, used_ids: Container[str]) -> RowDict:
    article = deduplication.short_id(keyed.keys[MatchKey.EXACT])
    # Two versions of one article may turn out to be two articles.
    while article in used_ids:
        article = deduplication.short_id(deduplication.key(article, now))
    published_at = keyed.item.published_at.timestamp() if keyed.item.published_at else latest
    return store.new_row(
        **_fields(keyed.item),
        id=article,
        from_feed=True,
        section=origin.section,
        feeds=[origin.id] if origin.subscribed else [],
        arrived_at=now,
        published_at=published_at if published_at <= now else latest,
    )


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
    """An edit overwrites. Another feed's copy only fills gaps, or two feeds would keep overwriting each other."""
    row = old | {"feeds": sorted({*old["feeds"], origin.id})} if origin.subscribed else dict(old)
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


def _record_items(connection: Connection, sighted: Sequence[tuple[KeyedItem, RowDict]], origin: FeedOrigin) -> None:
    store.save_keys(connection, {key: row["id"] for keyed, row in sighted for key in keyed.keys.values()})
    feed_membership.record_sightings(connection, origin.id, sighted)
    if origin.full_text:
        # A page that several items link to is not the full text of any one of them.
        full_text_queue.queue(connection, origin.id, (row for keyed, row in sighted if MatchKey.URL in keyed.keys))
