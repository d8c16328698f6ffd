"""Popularity's own table of articles, which follows ingest's and holds only what matching needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from services.common import clock
from services.common.changefeed.follower import copy_rows
from services.common.contracts.topics import ArticleChange
from services.common.db.lookups import select_in
from services.common.text.embedding import article_text
from services.popularity.matching.evidence import pack_evidence
from services.popularity.matching.links import link_key
from services.popularity.matching.word_frequencies import language_code, stem_frequencies
from services.popularity.scores.mentions import MentionRecorder
from services.popularity.tables import articles

# Words are matched only to articles that arrived this near the newest one, or an archive would crowd out the news.
_CURRENT_SPAN = 7 * clock.DAY
_ARTICLES = select(articles)

PreparedChanges = tuple[Sequence[ArticleChange], dict[str, dict[str, Any]]]
"""Changes, and the columns that were derived for each changed article."""


@dataclass(frozen=True)
class CorpusSize:
    articles: int
    current: int
    """How many of them arrived at or after `current_since`, and so can be matched by their words."""
    current_since: float


def prepare(changes: Sequence[ArticleChange], *, usual_language: str) -> PreparedChanges:
    return changes, {change.id: _derived(change, usual_language) for change in changes if not change.deleted}


def apply(connection: Connection, prepared: PreparedChanges, *, recorder: MentionRecorder) -> None:
    changes, derived = prepared
    # An article is also sent again when only its dates or feeds have changed, and then no post need be looked at.
    stored = select_in(connection, _ARTICLES, articles.c.id, derived)
    unchanged = {
        row.id for row in stored if all(row._mapping[name] == value for name, value in derived[row.id].items())
    }
    changed = [change for change in changes if change.id not in unchanged]
    copy_rows(connection, articles, changed, derive=lambda change: derived[change.id] | {"screened": False})
    for change in changes:
        if change.replaced_by:
            recorder.move(connection, change.id, change.replaced_by)


def corpus_size(connection: Connection) -> CorpusSize:
    count = select(func.count()).select_from(articles)
    newest = connection.scalar(select(func.max(articles.c.arrived_at))) or 0.0
    # Rounded down to a whole day, so that Solr can cache the filter.
    since = max(newest - _CURRENT_SPAN, 0) // clock.DAY * clock.DAY
    current = connection.scalar(count.where(articles.c.arrived_at >= since))
    return CorpusSize(connection.scalar(count) or 0, current or 0, since)


def _derived(change: ArticleChange, usual_language: str) -> dict[str, Any]:
    opening = article_text(change.title, change.summary, change.body)
    code = language_code(change.language or usual_language, opening)
    return {
        "link": link_key(change.url),
        "language": code,
        "evidence": pack_evidence(stem_frequencies(code).evidence(change.title, change.body or change.summary)),
        "opening": opening,
    }
