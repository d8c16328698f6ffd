"""Posts as queries to Solr's articles core."""

import math
import re
from collections.abc import Sequence

from services.common import clock
from services.common.settings import Settings
from services.common.solr.core import Document, SolrCore
from services.popularity.matching.post_text import plain_text

# Each request has a fixed cost of several queries; beyond this many, larger ones were no faster.
POSTS_PER_REQUEST = 25
# Even as pairs of characters, this stays under Solr's limit of 1,024 clauses, which would fail the whole request.
_LONGEST_QUERY = 500
_NUMBERS_AND_SPACE = re.compile(r"[\d\s]+")
# "@ Tarn Bridge Hotel" to the end of a post, with no longer word in lower case that would make it part of a sentence.
_CHECK_IN = re.compile(r"(?<![^\s(])@ (?=[A-Z])(?!.*\b[a-z]{4}).*")

Hits = dict[str, float]
"""Scores by article, the best first."""


def query_of(text: str) -> str:
    """A post without markup, links, handles or numbers. Solr drops the punctuation, as it does an article's."""
    return _NUMBERS_AND_SPACE.sub(" ", plain_text(text))[:_LONGEST_QUERY].strip()


def checked_query_of(text: str) -> str:
    """The query for checked matching. A check-in says where a post was written, and not what it is about."""
    query = query_of(text)
    return _CHECK_IN.sub("", query).rstrip(" (") if "@ " in query else query


def perfect_score(articles: int) -> float:
    """BM25's limit for ten words that only one article has. A link is worth this, and no text is worth more."""
    return 10 * math.log1p((max(articles, 1) - 0.5) / 1.5)


class PostSearcher:
    def __init__(self, settings: Settings) -> None:
        self._core = SolrCore("articles", settings)
        self._field = f"text_{settings.language}"

    def top_hits(self, queries: Sequence[str], *, arrived_since: float | None = None) -> list[Hits]:
        """Each query's ten best articles with their scores, best first, from one request.

        The request finds any one document, and attaches one subquery for each post to it.
        """
        shared = {"qt": "/match", "df": self._field}
        if arrived_since:
            shared["fq"] = f"arrived_at:[{clock.iso(arrived_since)} TO *]"
        named = {f"s{n}": query for n, query in enumerate(queries)}
        subqueries = {name: shared | {"q": query} for name, query in named.items() if query}
        params = {f"{name}.{key}": value for name, own in subqueries.items() for key, value in own.items()}
        found = self._first("*:*", fl=",".join(["id", *(f"{name}:[subquery]" for name in subqueries)]), **params)
        return [{hit["id"]: hit["score"] for hit in found[name]["docs"]} if name in found else {} for name in named]

    def position(self) -> int:
        """The last of ingest's changes that a query can see."""
        return int(self._first("position:[* TO *]", fl="position").get("position", 0))

    def _first(self, q: str, **params: str) -> Document:
        found: list[Document] = self._core.search(q, handler="match", defType="lucene", rows=1, **params)["response"][
            "docs"
        ]
        return found[0] if found else {}
