"""Articles that arrive by the API. They outrank whatever a feed says about the same URL."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select, update

from services.common import clock
from services.common.contracts.articles import TEXT_FIELDS
from services.common.db.database import Database, insert_into, upsert
from services.common.db.lookups import select_in
from services.ingest.articles import store
from services.ingest.articles.deduplication import publisher, short_id, url_key
from services.ingest.articles.models import ArticleIn, Stored
from services.ingest.articles.store import RowDict
from services.ingest.formats import markup
from services.ingest.formats.items import summary_of
from services.ingest.tables import article_keys, future_versions, sightings


def post(database: Database, posted: Sequence[ArticleIn]) -> Stored:
    given = [(url_key(article.url), _cleaned(article)) for article in posted]
    result = Stored(ids=[])
    with database.write() as connection:
        owners = store.articles_by_key(connection, (key for key, _ in given))
        rows = store.rows_of(connection, {*owners.values(), *(row["id"] or short_id(key) for key, row in given)})
        changed: dict[str, RowDict] = {}
        replaced: dict[str, str] = {}
        now = clock.now()
        versions = _VersionOrder(connection, rows, now)
        for key, fields in given:
            article = fields["id"] or owners.get(key) or short_id(key)
            result.ids.append(article)
            old = rows.get(article)
            if old and versions.is_stale(fields["updated_at"], old):
                result.unchanged += 1
                continue
            duplicate = rows[owners[key]] if owners.get(key, article) != article else None
            if duplicate and duplicate["from_feed"]:
                rows[duplicate["id"]] = store.tombstone(duplicate, replaced_by=article)
                replaced[duplicate["id"]] = article
            else:
                duplicate = None
            updated_at = versions.time_of(article, fields["updated_at"])
            row = _full_row(fields | {"id": article, "updated_at": updated_at}, old or duplicate, now)
            if duplicate:
                row["feeds"] = sorted({*row["feeds"], *duplicate["feeds"]})
            owners[key] = article
            if row == old and not duplicate:
                result.unchanged += 1
                continue
            rows[article] = changed[article] = row
            result.created += old is None
            result.updated += old is not None
        # Followers must receive an article before the deletion that names it as a replacement.
        store.save(connection, (changed | {duplicate_id: rows[duplicate_id] for duplicate_id in replaced}).values())
        versions.save()
        for duplicate_id, article in replaced.items():
            _move_keys_and_sightings(connection, duplicate_id, rows[article])
        store.save_keys(connection, {key: article for key, article in owners.items() if article in changed})
    return result


def _cleaned(article: ArticleIn) -> RowDict:
    body_html = (
        markup.sanitised(article.body, base=article.url) if article.body and markup.has_markup(article.body) else ""
    )
    body = markup.text_of(body_html) if body_html else markup.paragraphs(article.body or "")
    summary = article.summary or ""
    summary = markup.one_line(markup.text_of(markup.sanitised(summary)) if markup.has_markup(summary) else summary)
    unnamed = {*store.ACCESS_FIELDS} - article.model_fields_set
    return {name: value for name, value in article if name not in unnamed} | {
        **{name: getattr(article, name) or None for name in TEXT_FIELDS},
        "summary": markup.shortened(summary, 5000),
        "body": body,
        "body_html": body_html,
        "source": article.source or publisher(article.url),
        "tags": list(dict.fromkeys(filter(None, article.tags or []))),
        "categories": article.categories or None,
        "from_feed": False,
    }


class _VersionOrder:
    """Orders an article's versions by their `updated_at`.

    A time in the future, such as a local time with no zone, cannot be compared with our clock or with a correct one.
    It stands for the moment when it first arrived, which is recorded so that a retry gets the same place in the order.
    """

    def __init__(self, connection: Connection, ids: Iterable[str], now: float) -> None:
        self._connection, self._now = connection, now
        self._arrivals: defaultdict[str, dict[float, float]] = defaultdict(dict)
        self._new: list[RowDict] = []
        for row in select_in(connection, select(future_versions), future_versions.c.article, ids):
            self._arrivals[row.article][row.updated_at] = row.arrived_at

    def is_stale(self, given: float | None, old: RowDict) -> bool:
        if given is None or old["from_feed"]:
            return False
        arrivals, stored = self._arrivals[old["id"]], old["updated_at"] or -math.inf
        # A withdrawal is a version too, so a late retry of an earlier post does not undo it.
        withdrawn = old["deleted_at"] or -math.inf
        if given in arrivals:
            # It has been stored before, so if it is not the stored version now, another has replaced it.
            return bool(arrivals[given] != stored or arrivals[given] <= withdrawn)
        # Two times from a zone that is ahead of ours do compare with each other.
        if any(self._now + clock.MINUTE < given < other < self._now + clock.DAY for other in arrivals):
            return True
        if stored in arrivals.values():
            # An arrival has a fraction of a second, which a correction's time may lack.
            stored -= 1
        return bool(given < max(stored, withdrawn))

    def time_of(self, article: str, given: float | None) -> float | None:
        """The `updated_at` to store."""
        if given is None:
            return None
        arrivals = self._arrivals[article]
        if given > self._now and given not in arrivals:
            arrivals[given] = self._now
            self._new.append({"article": article, "updated_at": given, "arrived_at": self._now})
        return arrivals.get(given, given)

    def save(self) -> None:
        upsert(self._connection, future_versions, self._new)


def _full_row(fields: RowDict, earlier: RowDict | None, now: float) -> RowDict:
    """The posted fields, with the bookkeeping columns of the article's earlier version and a publication time."""
    kept = ("seq", "arrived_at", "feeds", "live_until", *store.ACCESS_FIELDS)
    history = {name: earlier[name] for name in kept} if earlier else {}
    row = store.new_row(**{"arrived_at": now} | history | fields)
    if not (row["summary"] or row["restricted"]):
        row["summary"] = summary_of(row["body"])
    embargo = row["embargo_until"] or 0
    if row["published_at"] is None or row["published_at"] > max(now, embargo):
        row["published_at"] = max(min(earlier["published_at"], now) if earlier else now, embargo or float("-inf"))
    return row


def _move_keys_and_sightings(connection: Connection, duplicate: str, successor: RowDict) -> None:
    connection.execute(update(article_keys).where(article_keys.c.article == duplicate).values(article=successor["id"]))
    for seen in connection.execute(select(sightings).where(sightings.c.article == duplicate)).all():
        moved = seen._asdict() | {"article": successor["id"], "published_at": successor["published_at"]}
        connection.execute(insert_into(connection, sightings).values(moved).on_conflict_do_nothing())
    store.drop_from_feeds(connection, [duplicate])
