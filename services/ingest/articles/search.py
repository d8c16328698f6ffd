"""Indexes articles in Solr's `articles` core, and searches them."""

import html
import re
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from services.common import clock
from services.common.categories import category_key
from services.common.changefeed.change_log import ChangeLog
from services.common.context import ServiceContext
from services.common.contracts.articles import FACETS
from services.common.contracts.topics import ARTICLES, ArticleChange
from services.common.solr.core import Document, SolrCore
from services.common.solr.indexer import Indexer
from services.ingest.articles import listing
from services.ingest.articles.cursors import read_cursor, write_cursor
from services.ingest.articles.models import FacetValue, Highlights, Hit, SearchQuery, SearchResults
from services.ingest.articles.store import RowDict
from services.ingest.tables import articles

MAX_DEPTH = 10_000

_OFFSET: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, le=MAX_DEPTH)])
_ORDER = {"relevance": "score desc,published_at desc", "newest": "published_at desc", "oldest": "published_at asc"}
# A phrase or a word, either of which a minus may exclude.
_TERM = re.compile(r'(-?)(?:"([^"]+)"|(\S+))')
# Repeated phrase searches could reconstruct a restricted body, so only its headline and summary are matched.
_WITHOUT_RESTRICTED_BODIES = "{!bool should=$open should=$teased}"


class ArticleSearch:
    def __init__(self, context: ServiceContext) -> None:
        self._core = SolrCore("articles", context.settings)
        self._database = context.database
        # The suffix picks the analysis; see the core's schema.
        fields = ("title", "text", "teaser")
        self._title, self._text, self._teaser = (f"{field}_{context.settings.language}" for field in fields)
        log = ChangeLog(ARTICLES, context.database, articles)
        self.indexer = Indexer(log, self._core, self._document, document_version=f"1 {context.settings.language}")

    def _document(self, article: ArticleChange) -> Document:
        # A summary that is only the start of the body would make those words count twice.
        summary = (
            "" if " ".join(article.body[:6000].split()).startswith(article.summary.rstrip("…")) else article.summary
        )
        times = {name: getattr(article, name) for name in ("published_at", "arrived_at", "embargo_until", "expires_at")}
        return {
            **article.model_dump(include={"id", "restricted", "feeds", *FACETS.values()}, exclude_none=True),
            **{name: clock.iso(moment) for name, moment in times.items() if moment is not None},
            self._title: article.title,
            self._text: [text for text in (article.title, summary, article.body) if text],
            **({self._teaser: [article.title, article.summary]} if article.restricted else {}),
        }

    def search(self, query: SearchQuery, *, in_restricted_bodies: bool) -> SearchResults:
        start = read_cursor(_OFFSET, query.cursor) if query.cursor else 0
        reply = self._core.search(
            "{!edismax v=$words}" if in_restricted_bodies else _WITHOUT_RESTRICTED_BODIES,
            handler="search",
            words=_edismax_query(query.q),
            open="{!bool must='{!edismax v=$words}' must_not=restricted:true}",
            teased="{!bool must='{!edismax qf=$teaser_qf v=$words}' filter=restricted:true}",
            teaser_qf=f"{self._title}^3 {self._teaser}",
            qf=f"{self._title}^3 {self._text}",
            pf=self._title,
            start=start,
            rows=query.limit,
            sort=f"{_ORDER[query.sort]},id asc",
            **{"hl.fl": f"{self._title},{self._text}", f"f.{self._title}.hl.fragsize": 0},
            **_filters(query),
        )
        found, end = reply["response"], start + query.limit
        with self._database.read() as connection:
            cards = listing.cards_of(connection, [hit["id"] for hit in found["docs"]])
        counts = reply["facet_counts"]["facet_fields"]
        return SearchResults(
            items=[
                Hit(**card, score=hit["score"], highlights=self._highlights(card, reply["highlighting"][hit["id"]]))
                for hit in found["docs"]
                if (card := cards.get(hit["id"]))
            ],
            total=found["numFound"],
            facets={
                name: [FacetValue(value=value, count=count) for value, count in counts[field]]
                for name, field in FACETS.items()
            },
            next_cursor=write_cursor(_OFFSET, end) if end < min(found["numFound"], MAX_DEPTH) else None,
        )

    def _highlights(self, card: RowDict, marked: dict[str, list[str]]) -> Highlights:
        title = next(iter(marked.get(self._title, [])), html.escape(card["title"]))
        # Highlighted passages from enough searches would reveal a restricted body.
        passages = [] if card["restricted"] else marked.get(self._text, [])
        beyond_title = (text for text in passages if html.unescape(re.sub("</?mark>", "", text)) not in card["title"])
        return Highlights(title=title, text=next(beyond_title, html.escape(card["summary"])).strip())


def _edismax_query(text: str) -> str:
    """The user's words as an edismax query. Everything but phrases and exclusions is escaped."""

    def term(minus: str, phrase: str, word: str) -> str:
        escaped = re.sub(r"(\W)", r"\\\1", (phrase or word).lower())
        return f'{minus}"{escaped}"' if phrase else minus + escaped

    return " ".join(term(*match) for match in _TERM.findall(text))


def _filters(query: SearchQuery) -> dict[str, Any]:
    now = clock.iso(clock.now())
    since, until = (clock.iso(moment) if moment is not None else "*" for moment in (query.since, query.until))
    filters = [
        f"{{!cache=false}}+published_at:[{since} TO {until}}} -embargo_until:{{{now} TO *] -expires_at:[* TO {now}]"
    ]
    if query.restricted is not None:
        filters.append(f"restricted:{str(query.restricted).lower()}")
    values = {}
    for name, field in (FACETS | {"feed": "feeds"}).items():
        if chosen := [value for value in getattr(query, name) if value]:
            # A name is one line of text, so it never holds the separator.
            filters.append(f"{{!terms f={field} tag={field} separator='\\n' v=$chosen_{field}}}")
            values[f"chosen_{field}"] = "\n".join(chosen)
    if categories := [category_key(name) for name in query.category if name]:
        filters.append("{!join score=none fromIndex=categories from=id to=id v=$in_categories}")
        values["in_categories"] = "{!terms f=top_category separator='\\n' v=$chosen_categories}"
        values["chosen_categories"] = "\n".join(categories)
    # A facet ignores its own filter, so that its other values can still be offered.
    return {"fq": filters, "facet.field": [f"{{!ex={field}}}{field}" for field in FACETS.values()], **values}
