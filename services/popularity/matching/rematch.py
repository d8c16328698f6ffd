"""Posts often arrive before their article does, so those of the last hour are matched again when articles arrive."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, exists, select, update

from services.common.db.database import Database
from services.popularity.matching.article_store import corpus_size
from services.popularity.matching.evidence import evidence_matrices, shared_evidence
from services.popularity.matching.links import link_keys
from services.popularity.matching.relevance import least_evidence
from services.popularity.matching.solr_search import PostSearcher, checked_query_of
from services.popularity.posts import backlog
from services.popularity.tables import articles, embeddings, posts

_ARTICLES_PER_ROUND = 5000
# A round reads every recent post. Resting this many times as long keeps it to a fifth of the time.
_REST = 4
# Getting articles into lists comes first, and the relevance filter wants their embeddings, so a round waits for the
# classifier. It waits no longer than this, because the classifier may be down.
_WAIT_FOR_CLASSIFIER = 30.0

_UNSCREENED = (
    select(*articles.c["id", "seq", "link", "language", "evidence"])
    .where(~articles.c.screened)
    .order_by(articles.c.seq)
    .limit(_ARTICLES_PER_ROUND)
)
_ANY_UNSCREENED = select(articles.c.id).where(~articles.c.screened).limit(1)
_ANY_UNCLASSIFIED = _ANY_UNSCREENED.where(~exists().where(embeddings.c.id == articles.c.id))
_RECENT = (
    select(*posts.c["id", "text", "links"])
    .where(posts.c.text.is_not(None), posts.c.ticket.is_(None))
    .execution_options(yield_per=1000)
)
_MARK_SCREENED = (
    update(articles)
    .where(articles.c.id == bindparam("article"), articles.c.seq == bindparam("version"))
    .values(screened=True)
)


class Rematcher:
    def __init__(self, database: Database, searcher: PostSearcher) -> None:
        self._database = database
        self._searcher = searcher
        self._rest_until = 0.0
        self._all_classified_at = time.monotonic()

    def requeue(self) -> bool:
        """Queue the recent posts that may be about new or changed articles. Says whether there were such articles."""
        if time.monotonic() < self._rest_until:
            return False
        with self._database.read() as connection:
            if connection.scalar(_ANY_UNCLASSIFIED) is None:
                self._all_classified_at = time.monotonic()
            elif time.monotonic() - self._all_classified_at < _WAIT_FOR_CLASSIFIER:
                return False
            if connection.scalar(_ANY_UNSCREENED) is None:
                return False
        position = self._searcher.position()
        with self._database.read() as connection:
            if not (new := connection.execute(_UNSCREENED.where(articles.c.seq <= position)).all()):
                return False
            started = time.thread_time()
            again = list(_candidate_posts(connection, new))
            spent = time.thread_time() - started
        with self._database.write() as connection:
            backlog.requeue(connection, again)
            connection.execute(_MARK_SCREENED, [{"article": article.id, "version": article.seq} for article in new])
        self._rest_until = time.monotonic() + _REST * spent
        return True


def _candidate_posts(connection: Connection, new: Sequence[Row[Any]]) -> Iterator[str]:
    """The recent posts that link to one of the articles, or share enough words with one to stand a chance."""
    links, matrices = {article.link for article in new}, evidence_matrices(new)
    least = least_evidence(corpus_size(connection).current)
    for recent in connection.execute(_RECENT).partitions():
        shared = shared_evidence([checked_query_of(post.text) for post in recent], matrices, least=least)
        yield from (post.id for post, words in zip(recent, shared, strict=True) if words or links & link_keys(post))
