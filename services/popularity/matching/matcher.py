"""Works through the posts that are waiting."""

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
from services.popularity.matching.article_cache import CorpusSize, EvidenceCache, link_keys, linked
from services.popularity.matching.evidence import Evidence, shared_evidence
from services.popularity.matching.post_text import wording
from services.popularity.matching.relevance import RelevanceFilter, least_evidence
from services.popularity.matching.rematch import Rematcher
from services.popularity.matching.search import POSTS_A_REQUEST, Hits, PostSearcher, perfect_score, query_of, subject_of
from services.popularity.posts import backlog
from services.popularity.scores.credit import share_of_each
from services.popularity.scores.mentions import Match, MentionRecorder

# A step sends Solr all its posts, and records them a batch at a time while Solr works on the rest.
_BATCH = 1000
_REQUESTS_IN_FLIGHT = 4
_TEXTS_REMEMBERED = 10_000

Request = Future[list[Hits]]
# A request, and a text's place in it.
Answer = tuple[Request, int]


class Matcher:
    def __init__(self, context: ServiceContext) -> None:
        self._database = context.database
        self._plain = context.settings.matching == "plain"
        self._index = PostSearcher(context.settings)
        self._evidence_cache = EvidenceCache()
        self._check = RelevanceFilter(context.database, context.settings.embedding_model)
        self._recorder = MentionRecorder(context.settings)
        self._rematcher = Rematcher(context.database, self._index)
        self._pool = ThreadPoolExecutor(_REQUESTS_IN_FLIGHT, thread_name_prefix="match")
        self._answers: dict[int, Answer] = {}
        self._position = -1
        self._needed: int | None = None

    def step(self) -> bool:
        if self._match():
            return True
        # No write to our database says when Solr has caught up.
        with self._database.read() as connection:
            held_up = backlog.has_work(connection)
        time.sleep(self._database.poll_interval * held_up)
        return held_up

    def _match(self) -> bool:
        # In this thread, so that no post is between Solr and the ledger while they are looked through.
        if self._rematcher.requeue():
            self._answers.clear()
        with self._database.read() as connection:
            if not (waiting := list(backlog.front(connection))):
                return False
            # Held while we wait, or under a steady flow of articles Solr would always be a step behind.
            self._needed = self._needed or applied_position(connection, ARTICLES)
            if not self._plain:
                self._evidence_cache.refresh(connection)
        if not self._index_has(self._needed):
            return False
        self._needed = None
        try:
            for batch, answers in [(batch, self._ask(batch)) for batch in chunked(waiting, _BATCH)]:
                found = [answer[0].result()[answer[1]] if answer else {} for answer in answers]
                if self._index.position() < self._position:
                    raise UnavailableError("Solr's articles core started refilling while posts were being matched.")
                self._record(batch, found)
        except Exception:
            for request, _ in self._answers.values():
                request.cancel()
            self._answers.clear()
            raise
        return True

    def _index_has(self, needed: int) -> bool:
        """An index that is being refilled would miss articles, and these posts would never count for them."""
        before, self._position = self._position, self._index.position()
        if self._position != before or len(self._answers) > _TEXTS_REMEMBERED:
            self._answers.clear()
        if before == self._position < needed:
            raise UnavailableError("Solr's articles core is behind, and is not catching up.")
        return self._position >= needed

    def _ask(self, batch: Sequence[Row[Any]]) -> list[Answer | None]:
        """Equal texts are asked once."""
        queries = [(query_of if self._plain else subject_of)(post.text or "") for post in batch]
        new = [query for query in dict.fromkeys(queries) if hash(query) not in self._answers]
        for some, request in self._plain_requests(new) if self._plain else self._checked_requests(new):
            self._answers.update((hash(query), (request, place)) for place, query in enumerate(some))
        return [self._answers.get(hash(query)) for query in queries]

    def _plain_requests(self, queries: list[str]) -> Iterator[tuple[list[str], Request]]:
        for some in chunked(queries, POSTS_A_REQUEST):
            yield some, self._pool.submit(self._index.top_hits, some)

    def _checked_requests(self, queries: list[str]) -> Iterator[tuple[list[str], Request]]:
        """A text that shares too little with every article would keep none of its hits, so it is not asked."""
        held = self._evidence_cache.held
        shared = shared_evidence(queries, self._evidence_cache.matrices, least=least_evidence(held.current))
        hopeful = {query: evidence for query, evidence in zip(queries, shared, strict=True) if evidence}
        for some in chunked(hopeful, POSTS_A_REQUEST):
            yield some, self._pool.submit(self._about, some, [hopeful[query] for query in some], held)

    def _about(self, queries: list[str], evidence: list[Evidence], held: CorpusSize) -> list[Hits]:
        # A filter that leaves nothing out would only slow Solr down.
        since = held.current_since if held.current < held.articles else None
        return self._check.keep(queries, self._index.top_hits(queries, arrived_since=since), evidence, held.current)

    def _record(self, batch: Sequence[Row[Any]], found: list[Hits]) -> None:
        matches = list(map(Match, batch, found)) if self._plain else self._with_links(batch, found)
        record = self._recorder.record_plain if self._plain else self._recorder.record_checked
        with self._database.write() as connection:
            unchanged = backlog.still_waiting(connection, batch)
            if matches := [match for match in matches if match.post.id in unchanged]:
                record(connection, matches)

    def _with_links(self, batch: Sequence[Row[Any]], found: list[Hits]) -> list[Match]:
        links, perfect = list(map(link_keys, batch)), perfect_score(self._evidence_cache.held.articles)
        with self._database.read() as connection:
            at_link = linked(connection, set().union(*links))
        matches = []
        for post, by_text, keys in zip(batch, found, links, strict=True):
            hits = {article: min(score, perfect) for article, score in by_text.items()}
            by_link = [article for key in keys for article in at_link.get(key, ())]
            for article in by_link:
                hits[article] = max(hits.get(article, 0), perfect * share_of_each(len(by_link)))
            # A repost repeats its original's words without being a pasted copy of them.
            matches.append(Match(post, hits, wording(post.text or "") if hits and post.kind == "post" else None))
        return matches
