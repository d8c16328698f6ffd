"""Our copy of the articles, as much of them as the check needs."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from services.common import clock
from services.common.database import Database
from services.common.embedding import article_text
from services.common.following import copy_rows
from services.common.topics import ArticleChange
from services.common.urls import canonical_url
from services.popularity.keys import fingerprint, look_up
from services.popularity.ledger import Ledger
from services.popularity.tables import articles, embeddings
from services.popularity.words import language, language_code, links_in

# Words are matched only to articles that arrived this near the newest one, or an archive would crowd out the news.
CURRENT = 7 * clock.DAY
_GISTS_KEPT = 10_000

Prepared = tuple[Sequence[ArticleChange], dict[str, dict[str, Any]]]


@dataclass(frozen=True, slots=True)
class Gist:
    language: str
    evidence: dict[str, int]


@dataclass(frozen=True)
class Holdings:
    articles: int
    current: int
    current_since: float


def link_keys(post: Row[Any]) -> set[int]:
    return {_link_key(link) for link in (*(post.links or ()), *links_in(post.text or ""))}


def prepare(changes: Sequence[ArticleChange], *, usual_language: str) -> Prepared:
    return changes, {change.id: _derived(change, usual_language) for change in changes if not change.deleted}


def apply(connection: Connection, prepared: Prepared, *, ledger: Ledger) -> None:
    changes, derived = prepared
    # An article is also sent again when only its dates or feeds have changed, and then no post need be looked at.
    stored = look_up(connection, select(articles), articles.c.id, derived)
    same = {row.id for row in stored if all(row._mapping[name] == value for name, value in derived[row.id].items())}
    news = [change for change in changes if change.id not in same]
    copy_rows(connection, articles, news, derive=lambda change: derived[change.id] | {"screened": False})
    for change in changes:
        if change.replaced_by:
            ledger.move(connection, change.id, change.replaced_by)


def holdings(connection: Connection) -> Holdings:
    count = select(func.count()).select_from(articles)
    newest = connection.scalar(select(func.max(articles.c.arrived_at))) or 0.0
    # A whole day, so that Solr can keep the filter.
    since = max(newest - CURRENT, 0) // clock.DAY * clock.DAY
    current = connection.scalar(count.where(articles.c.arrived_at >= since))
    return Holdings(connection.scalar(count) or 0, current or 0, since)


class Library:
    """Look-ups that are safe to share between threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._gists: dict[str, Gist] = {}

    def forget(self, ids: Iterable[str]) -> None:
        for article in ids:
            self._gists.pop(article, None)

    def gists(self, ids: Collection[str]) -> dict[str, Gist]:
        """An article that Solr has but we have not heard of yet is left out; its posts are matched again when we do."""
        kept = self._gists
        found = {article: gist for article in ids if (gist := kept.get(article))}
        if len(found) < len(ids):
            query = select(articles.c.id, articles.c.language, articles.c.evidence)
            with self._database.read() as connection:
                rows = look_up(connection, query, articles.c.id, (each for each in ids if each not in found))
            if len(kept) > _GISTS_KEPT:
                kept.clear()
            for article, code, evidence in rows:
                stems = dict(zip(map(sys.intern, evidence), evidence.values(), strict=True))
                found[article] = kept[article] = Gist(code, stems)
        return found

    def meanings(self, ids: Iterable[str]) -> dict[str, tuple[str, bytes | None]]:
        """Each article's opening, and its embedding if the classifier has got to it."""
        query = select(articles.c.id, articles.c.opening, embeddings.c.embedding).outerjoin(
            embeddings, embeddings.c.id == articles.c.id
        )
        with self._database.read() as connection:
            return {row.id: (row.opening, row.embedding) for row in look_up(connection, query, articles.c.id, ids)}

    def linked(self, keys: Iterable[int]) -> dict[int, list[str]]:
        found = defaultdict(list)
        with self._database.read() as connection:
            for key, article in look_up(connection, select(articles.c.link, articles.c.id), articles.c.link, keys):
                found[key].append(article)
        return found


def _link_key(url: str) -> int:
    return fingerprint(canonical_url(url))


def _derived(change: ArticleChange, usual_language: str) -> dict[str, Any]:
    opening = article_text(change.title, change.summary, change.body)
    code = language_code(change.language or usual_language, opening)
    return {
        "link": _link_key(change.url),
        "language": code,
        "evidence": language(code).evidence(change.title, change.body or change.summary),
        "opening": opening,
    }
