"""Our copy of the articles, as much of them as the check needs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Row, func, literal_column, select

from services.common import clock
from services.common.changefeed.follower import applied_position, copy_rows
from services.common.contracts.topics import ARTICLES, ArticleChange
from services.common.db.lookups import select_in
from services.common.text.embedding import article_text
from services.common.text.hashing import hash64
from services.common.text.urls import canonical_url
from services.popularity.matching.evidence import EvidenceMatrix, evidence_matrices, pack_evidence
from services.popularity.matching.words import language, language_code, links_in
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import articles

# Words are matched only to articles that arrived this near the newest one, or an archive would crowd out the news.
_CURRENT = 7 * clock.DAY
# Articles are shelved by the number of their last change, so that a change rebuilds only a small part of the whole.
_CHANGES_A_SHELF = 4096
_SHELF = articles.c.seq.op("/")(literal_column(str(_CHANGES_A_SHELF)))
_ARTICLES = select(articles)
_LINKS = select(articles.c.link, articles.c.id)

Prepared = tuple[Sequence[ArticleChange], dict[str, dict[str, Any]]]


@dataclass(frozen=True)
class CorpusSize:
    articles: int
    current: int
    current_since: float


class EvidenceCache:
    """The current articles' evidence, in memory."""

    def __init__(self) -> None:
        self.held = CorpusSize(0, 0, 0)
        self._position = -1
        self._matrices: dict[tuple[int, ...], list[EvidenceMatrix]] = {}

    @property
    def matrices(self) -> list[EvidenceMatrix]:
        return list(chain.from_iterable(self._matrices.values()))

    def refresh(self, connection: Connection) -> None:
        if (position := applied_position(connection, ARTICLES)) == self._position:
            return
        held = corpus_size(connection)
        current, matrices = articles.c.arrived_at >= held.current_since, {}
        contents = select(_SHELF, func.count(), func.sum(articles.c.seq)).where(current).group_by(_SHELF)
        for content in map(tuple, connection.execute(contents).all()):
            first = content[0] * _CHANGES_A_SHELF
            its_own = current & articles.c.seq.between(first, first + _CHANGES_A_SHELF - 1)
            rows = select(articles.c.id, articles.c.language, articles.c.evidence).where(its_own)
            matrices[content] = self._matrices.get(content) or evidence_matrices(connection.execute(rows))
        self.held, self._matrices, self._position = held, matrices, position


def prepare(changes: Sequence[ArticleChange], *, usual_language: str) -> Prepared:
    return changes, {change.id: _derived(change, usual_language) for change in changes if not change.deleted}


def apply(connection: Connection, prepared: Prepared, *, recorder: MentionRecorder) -> None:
    changes, derived = prepared
    # An article is also sent again when only its dates or feeds have changed, and then no post need be looked at.
    stored = select_in(connection, _ARTICLES, articles.c.id, derived)
    same = {row.id for row in stored if all(row._mapping[name] == value for name, value in derived[row.id].items())}
    news = [change for change in changes if change.id not in same]
    copy_rows(connection, articles, news, derive=lambda change: derived[change.id] | {"screened": False})
    for change in changes:
        if change.replaced_by:
            recorder.move(connection, change.id, change.replaced_by)


def corpus_size(connection: Connection) -> CorpusSize:
    count = select(func.count()).select_from(articles)
    newest = connection.scalar(select(func.max(articles.c.arrived_at))) or 0.0
    # A whole day, so that Solr can keep the filter.
    since = max(newest - _CURRENT, 0) // clock.DAY * clock.DAY
    current = connection.scalar(count.where(articles.c.arrived_at >= since))
    return CorpusSize(connection.scalar(count) or 0, current or 0, since)


def link_keys(post: Row[Any]) -> set[int]:
    return {_link_key(link) for link in (*(post.links or ()), *links_in(post.text or ""))}


def linked(connection: Connection, keys: Iterable[int]) -> dict[int, list[str]]:
    """The articles at each of the links."""
    found = defaultdict(list)
    for key, article in select_in(connection, _LINKS, articles.c.link, keys):
        found[key].append(article)
    return found


def _link_key(url: str) -> int:
    return hash64(canonical_url(url))


def _derived(change: ArticleChange, usual_language: str) -> dict[str, Any]:
    opening = article_text(change.title, change.summary, change.body)
    code = language_code(change.language or usual_language, opening)
    return {
        "link": _link_key(change.url),
        "language": code,
        "evidence": pack_evidence(language(code).evidence(change.title, change.body or change.summary)),
        "opening": opening,
    }
