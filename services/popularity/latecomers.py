"""Talk often comes before the feed does, so posts of the last hour are matched again for articles that arrive late."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Row, bindparam, select, update

from services.common.database import Database
from services.popularity.check import STRAY_WORD, least_evidence
from services.popularity.keys import chunks
from services.popularity.library import Library, holdings, link_keys
from services.popularity.search import Index, query_of
from services.popularity.tables import articles, posts
from services.popularity.totals import AGAIN
from services.popularity.words import language

_ARTICLES_A_ROUND = 2000
# A round reads every recent post. Resting this many times as long keeps it to a fifth of the time.
_REST = 4

_UNSCREENED = select(articles).where(~articles.c.screened).order_by(articles.c.seq).limit(_ARTICLES_A_ROUND)
_RECENT = select(posts.c.id, posts.c.text, posts.c.links).where(posts.c.text.is_not(None), posts.c.ticket.is_(None))


class Latecomers:
    def __init__(self, database: Database, library: Library, index: Index) -> None:
        self._database = database
        self._library = library
        self._index = index
        self._rest_until = 0.0

    def requeue(self) -> bool:
        """Queue the recent posts that may be about new or changed articles. Says whether there were such articles."""
        started = time.monotonic()
        if started < self._rest_until:
            return False
        with self._database.read() as connection:
            if connection.execute(_UNSCREENED.limit(1)).first() is None:
                return False
        position = self._index.position()
        with self._database.read() as connection:
            new = connection.execute(_UNSCREENED.where(articles.c.seq <= position)).all()
            if not new:
                return False
            least = least_evidence(holdings(connection).current)
            reading_from = time.thread_time()
            again = list(_promising(connection.execute(_RECENT.execution_options(yield_per=2000)), new, least))
            spent = time.thread_time() - reading_from
        self._library.forget(article.id for article in new)
        with self._database.write() as connection:
            for chunk in chunks(again):
                still_here = posts.c.id.in_(chunk) & posts.c.ticket.is_(None) & posts.c.text.is_not(None)
                connection.execute(update(posts).where(still_here).values(ticket=AGAIN))
            unchanged = (articles.c.id == bindparam("article")) & (articles.c.seq == bindparam("version"))
            seen = [{"article": article.id, "version": article.seq} for article in new]
            connection.execute(update(articles).where(unchanged).values(screened=True), seen)
        self._rest_until = time.monotonic() + _REST * spent
        return True


def _promising(recent: Iterable[Row[Any]], new: Sequence[Row[Any]], least: float) -> Iterator[str]:
    """The posts that link to one of the articles, or share enough words with one to stand a chance in the check."""
    links = {article.link for article in new}
    holders: defaultdict[str, defaultdict[str, list[tuple[str, int]]]] = defaultdict(lambda: defaultdict(list))
    for article in new:
        for stem, evidence in article.evidence.items():
            holders[article.language][stem].append((article.id, evidence - STRAY_WORD))

    def shares_words(text: str) -> bool:
        for code, index in holders.items():
            stems, gained = language(code).post_stems(text), Counter[str]()
            for stem in stems:
                for article, gain in index.get(stem, ()):
                    gained[article] += gain
            if gained and max(gained.values()) + STRAY_WORD * len(stems) >= least:
                return True
        return False

    for post in recent:
        if links & link_keys(post) or (post.text and shares_words(query_of(post.text))):
            yield post.id
