"""Works through the posts that are waiting."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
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

_BATCH = 2000
_REQUESTS_IN_FLIGHT = 4
_TEXTS_REMEMBERED = 10_000

_WAITING = select(posts).where(posts.c.ticket.is_not(None)).order_by(posts.c.ticket).limit(_BATCH)

Hits = dict[str, float]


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
        self._remembered: dict[int, Hits] = {}
        self._remembered_at = -1
        self._needed: int | None = None

    def step(self) -> bool:
        # In this thread, so that no post is between Solr and the ledger while they are looked through.
        if self._latecomers.requeue():
            self._remembered.clear()
        with self._database.read() as connection:
            batch = connection.execute(_WAITING).all()
            if not batch:
                return False
            # Held while we wait, or under a steady flow of articles Solr would always be a step behind.
            self._needed = self._needed or position_in(connection, ARTICLES)
        position = self._index.position()
        # An index that is being refilled would miss articles, and these posts would never count for them.
        if position < self._needed:
            return False
        self._needed = None
        if position != self._remembered_at or len(self._remembered) > _TEXTS_REMEMBERED:
            self._remembered, self._remembered_at = {}, position
        (self._match_plain if self._plain else self._match_checked)(batch)
        return True

    def _match_plain(self, batch: Sequence[Row[Any]]) -> None:
        found = self._once_each(batch, self._index.top_hits)
        with self._database.write() as connection:
            if matched := _unchanged(connection, list(zip(batch, found, strict=True))):
                self._ledger.record_plain(connection, matched)

    def _match_checked(self, batch: Sequence[Row[Any]]) -> None:
        with self._database.read() as connection:
            held = holdings(connection)
        found = self._once_each(batch, lambda texts: self._about(texts, held))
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

    def _about(self, texts: list[str], held: Holdings) -> list[Hits]:
        # A filter that leaves nothing out would only slow Solr down.
        since = held.current_since if held.current < held.articles else None
        return self._check.keep(texts, self._index.top_hits(texts, arrived_since=since), held.current)

    def _once_each(self, batch: Iterable[Row[Any]], match: Callable[[list[str]], list[Hits]]) -> list[Hits]:
        keyed = [(fingerprint(query := query_of(post.text or "")), query) for post in batch]
        new = {key: text for key, text in keyed if key not in self._remembered}
        found = list(self._pool.map(match, chunks(new.values(), POSTS_A_REQUEST)))
        if new and self._index.position() < self._remembered_at:
            raise UnavailableError("Solr's articles core started refilling while posts were being matched.")
        self._remembered.update(zip(new, [hits for request in found for hits in request], strict=True))
        return [self._remembered[key] for key, _ in keyed]


def _unchanged(connection: Connection, results: list[Any]) -> list[Any]:
    """Leaves out posts that were edited or deleted meanwhile, or matched by a replica that took over."""
    ids = (post.id for post, *_ in results)
    tickets = {row.id: row.ticket for row in look_up(connection, select(posts.c.id, posts.c.ticket), posts.c.id, ids)}
    return [result for result in results if tickets.get(result[0].id) == result[0].ticket]
