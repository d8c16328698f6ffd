"""Works through the posts that are waiting."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select

from services.common.context import Context
from services.common.errors import UnavailableError
from services.common.following import position_in
from services.common.topics import ARTICLES
from services.popularity.check import Check
from services.popularity.keys import chunks, fingerprint, look_up
from services.popularity.latecomers import Latecomers
from services.popularity.ledger import Ledger
from services.popularity.library import Holdings, Library, holdings, link_keys
from services.popularity.search import POSTS_A_REQUEST, Index, perfect_score, query_of
from services.popularity.tables import posts
from services.popularity.words import wording

# A step sends Solr all its posts, and records them a batch at a time while Solr works on the rest.
_POSTS_A_STEP = 10_000
_CHARACTERS_A_STEP = 4_000_000
_BATCH = 1000
_REQUESTS_IN_FLIGHT = 4
_TEXTS_REMEMBERED = 10_000

_WAITING = select(posts).where(posts.c.ticket.is_not(None)).order_by(posts.c.ticket).limit(_POSTS_A_STEP)

Hits = dict[str, float]
# A request, and a text's place in it.
Answer = tuple[Future[list[Hits]], int]


class Matcher:
    def __init__(self, context: Context) -> None:
        self._database = context.database
        self._plain = context.settings.matching == "plain"
        self._index = Index(context.settings)
        self._library = Library(context.database)
        self._check = Check(self._library, context.settings.embedding_model)
        self._ledger = Ledger(context.settings)
        self._latecomers = Latecomers(context.database, self._library, self._index)
        self._pool = ThreadPoolExecutor(_REQUESTS_IN_FLIGHT, thread_name_prefix="match")
        self._answers: dict[int, Answer] = {}
        self._answered_at = -1
        self._needed: int | None = None

    def step(self) -> bool:
        # In this thread, so that no post is between Solr and the ledger while they are looked through.
        if self._latecomers.requeue():
            self._answers.clear()
        with self._database.read() as connection:
            if not (waiting := list(_next_posts(connection))):
                return False
            held = holdings(connection)
            # Held while we wait, or under a steady flow of articles Solr would always be a step behind.
            self._needed = self._needed or position_in(connection, ARTICLES)
        position = self._index.position()
        # An index that is being refilled would miss articles, and these posts would never count for them.
        if position < self._needed:
            return False
        self._needed = None
        if position != self._answered_at or len(self._answers) > _TEXTS_REMEMBERED:
            self._answers, self._answered_at = {}, position
        match = self._index.top_hits if self._plain else partial(self._about, held=held)
        record = self._record_plain if self._plain else partial(self._record_checked, held=held)
        try:
            for batch, answers in [(batch, self._ask(batch, match)) for batch in chunks(waiting, _BATCH)]:
                found = [request.result()[place] for request, place in answers]
                if self._index.position() < position:
                    raise UnavailableError("Solr's articles core started refilling while posts were being matched.")
                record(batch, found)
        except Exception:
            for request, _ in self._answers.values():
                request.cancel()
            self._answers.clear()
            raise
        return True

    def _ask(self, batch: Sequence[Row[Any]], match: Callable[[list[str]], list[Hits]]) -> list[Answer]:
        """Equal texts are asked once."""
        keyed = [(fingerprint(query := query_of(post.text or "")), query) for post in batch]
        new = {key: query for key, query in keyed if key not in self._answers}
        for keys in chunks(new, POSTS_A_REQUEST):
            request = self._pool.submit(match, [new[key] for key in keys])
            self._answers.update((key, (request, place)) for place, key in enumerate(keys))
        return [self._answers[key] for key, _ in keyed]

    def _about(self, queries: list[str], *, held: Holdings) -> list[Hits]:
        # A filter that leaves nothing out would only slow Solr down.
        since = held.current_since if held.current < held.articles else None
        return self._check.keep(queries, self._index.top_hits(queries, arrived_since=since), held.current)

    def _record_plain(self, batch: Sequence[Row[Any]], found: list[Hits]) -> None:
        with self._database.write() as connection:
            if matched := _unchanged(connection, list(zip(batch, found, strict=True))):
                self._ledger.record_plain(connection, matched)

    def _record_checked(self, batch: Sequence[Row[Any]], found: list[Hits], *, held: Holdings) -> None:
        links = [link_keys(post) for post in batch]
        linked, perfect = self._library.linked(set().union(*links)), perfect_score(held.articles)
        results = []
        for post, by_text, keys in zip(batch, found, links, strict=True):
            hits = {article: min(score, perfect) for article, score in by_text.items()}
            hits |= {article: perfect for key in keys for article in linked.get(key, ())}
            # A repost repeats its original's words without being a pasted copy of them.
            results.append((post, hits, wording(post.text or "") if hits and post.kind == "post" else None))
        with self._database.write() as connection:
            if matched := _unchanged(connection, results):
                self._ledger.record_checked(connection, matched)


def _next_posts(connection: Connection) -> Iterator[Row[Any]]:
    characters = 0
    with connection.execute(_WAITING.execution_options(yield_per=500)) as rows:
        for post in rows:
            yield post
            if (characters := characters + len(post.text or "")) > _CHARACTERS_A_STEP:
                return


def _unchanged(connection: Connection, results: list[Any]) -> list[Any]:
    """Leaves out posts that were edited or deleted meanwhile, or matched by a replica that took over."""
    ids = (post.id for post, *_ in results)
    tickets = {row.id: row.ticket for row in look_up(connection, select(posts.c.id, posts.c.ticket), posts.c.id, ids)}
    return [result for result in results if tickets.get(result[0].id) == result[0].ticket]
