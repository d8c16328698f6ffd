"""The background job that takes posts from the backlog, matches them to articles and records the matches."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from more_itertools import chunked
from sqlalchemy import Row

from services.common.changefeed.follower import applied_position
from services.common.context import ServiceContext
from services.common.contracts.topics import ARTICLES
from services.common.errors import UnavailableError
from services.popularity.matching.article_store import CorpusSize
from services.popularity.matching.evidence import Evidence, shared_evidence
from services.popularity.matching.evidence_cache import EvidenceCache
from services.popularity.matching.links import link_keys, linked
from services.popularity.matching.post_text import text_fingerprint
from services.popularity.matching.relevance import RelevanceFilter, least_evidence
from services.popularity.matching.rematch import Rematcher
from services.popularity.matching.solr_search import (
    POSTS_PER_REQUEST,
    Hits,
    PostSearcher,
    checked_query_of,
    perfect_score,
    query_of,
)
from services.popularity.posts import backlog
from services.popularity.scores.mentions import Match, MentionRecorder
from services.popularity.scores.spam_limits import share_of_each

# A step sends Solr all its posts, and records them a batch at a time while Solr works on the rest.
_BATCH = 1000
_REQUESTS_IN_FLIGHT = 4
_MAX_CACHED_TEXTS = 10_000

SolrRequest = Future[list[Hits]]
# A request, and a text's place in it.
PendingHits = tuple[SolrRequest, int]


class Matcher:
    def __init__(self, context: ServiceContext) -> None:
        self._database = context.database
        self._plain = context.settings.matching == "plain"
        self._searcher = PostSearcher(context.settings)
        self._evidence_cache = EvidenceCache()
        self._relevance = RelevanceFilter(context.database, context.settings.embedding_model)
        self._recorder = MentionRecorder(context.settings)
        self._rematcher = Rematcher(context.database, self._searcher)
        self._pool = ThreadPoolExecutor(_REQUESTS_IN_FLIGHT, thread_name_prefix="match")
        self._pending_hits: dict[int, PendingHits] = {}
        self._position = -1
        self._needed_position: int | None = None

    def step(self) -> bool:
        if self._match():
            return True
        # No write to our database will wake this job when Solr has caught up, so it polls while posts are waiting.
        with self._database.read() as connection:
            is_blocked = backlog.has_work(connection)
        time.sleep(self._database.poll_interval * is_blocked)
        return is_blocked

    def _match(self) -> bool:
        # This runs in the matcher's thread, so that it cannot miss a post that is sent to Solr but not yet recorded.
        if self._rematcher.requeue():
            self._pending_hits.clear()
        with self._database.read() as connection:
            if not (waiting := list(backlog.next_posts(connection))):
                return False
            # The target is fixed while we wait. Under a steady flow of articles, Solr would never reach a moving one.
            self._needed_position = self._needed_position or applied_position(connection, ARTICLES)
            if not self._plain:
                self._evidence_cache.refresh(connection)
        if not self._index_has(self._needed_position):
            return False
        self._needed_position = None
        try:
            for batch, pending in [(batch, self._submit(batch)) for batch in chunked(waiting, _BATCH)]:
                found = [each[0].result()[each[1]] if each else {} for each in pending]
                if self._searcher.position() < self._position:
                    raise UnavailableError("Solr's articles core started refilling while posts were being matched.")
                self._record(batch, found)
        except Exception:
            for request, _ in self._pending_hits.values():
                request.cancel()
            self._pending_hits.clear()
            raise
        return True

    def _index_has(self, needed: int) -> bool:
        """An index that is being refilled would miss articles, and these posts would never count for them."""
        before, self._position = self._position, self._searcher.position()
        if self._position != before or len(self._pending_hits) > _MAX_CACHED_TEXTS:
            self._pending_hits.clear()
        if before == self._position < needed:
            raise UnavailableError("Solr's articles core is behind, and is not catching up.")
        return self._position >= needed

    def _submit(self, batch: Sequence[Row[Any]]) -> list[PendingHits | None]:
        """Equal texts are sent to Solr once."""
        queries = [(query_of if self._plain else checked_query_of)(post.text or "") for post in batch]
        new = [query for query in dict.fromkeys(queries) if hash(query) not in self._pending_hits]
        for some, request in self._plain_requests(new) if self._plain else self._checked_requests(new):
            self._pending_hits.update((hash(query), (request, place)) for place, query in enumerate(some))
        return [self._pending_hits.get(hash(query)) for query in queries]

    def _plain_requests(self, queries: list[str]) -> Iterator[tuple[list[str], SolrRequest]]:
        for some in chunked(queries, POSTS_PER_REQUEST):
            yield some, self._pool.submit(self._searcher.top_hits, some)

    def _checked_requests(self, queries: list[str]) -> Iterator[tuple[list[str], SolrRequest]]:
        """A text that shares too little with every article would keep none of its hits, so it is not sent."""
        corpus = self._evidence_cache.corpus
        shared = shared_evidence(queries, self._evidence_cache.matrices, least=least_evidence(corpus.current))
        candidates = {query: evidence for query, evidence in zip(queries, shared, strict=True) if evidence}
        for some in chunked(candidates, POSTS_PER_REQUEST):
            yield some, self._pool.submit(self._relevant_hits, some, [candidates[query] for query in some], corpus)

    def _relevant_hits(self, queries: list[str], evidence: list[Evidence], corpus: CorpusSize) -> list[Hits]:
        # A filter that leaves nothing out would only slow Solr down.
        since = corpus.current_since if corpus.current < corpus.articles else None
        return self._relevance.keep(
            queries, self._searcher.top_hits(queries, arrived_since=since), evidence, corpus.current
        )

    def _record(self, batch: Sequence[Row[Any]], found: list[Hits]) -> None:
        matches = list(map(Match, batch, found)) if self._plain else self._with_links(batch, found)
        record = self._recorder.record_plain if self._plain else self._recorder.record_checked
        with self._database.write() as connection:
            unchanged = backlog.still_waiting(connection, batch)
            if matches := [match for match in matches if match.post.id in unchanged]:
                record(connection, matches)

    def _with_links(self, batch: Sequence[Row[Any]], found: list[Hits]) -> list[Match]:
        links, perfect = list(map(link_keys, batch)), perfect_score(self._evidence_cache.corpus.articles)
        with self._database.read() as connection:
            at_link = linked(connection, set().union(*links))
        matches = []
        for post, by_text, keys in zip(batch, found, links, strict=True):
            hits = {article: min(score, perfect) for article, score in by_text.items()}
            by_link = [article for key in keys for article in at_link.get(key, ())]
            for article in by_link:
                hits[article] = max(hits.get(article, 0), perfect * share_of_each(len(by_link)))
            # A repost repeats its original's words without being a pasted copy of them.
            matches.append(
                Match(post, hits, text_fingerprint(post.text or "") if hits and post.kind == "post" else None)
            )
        return matches
