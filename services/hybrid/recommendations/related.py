"""Articles like a given one, from the whole archive: Solr proposes them, and their embeddings must agree."""

import asyncio
from functools import partial
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import Query

from services.common import clock
from services.common.auth.access import allow, api_router
from services.common.changefeed.follower import fetch_rows
from services.common.context import ServiceContext
from services.common.contracts.fields import PRINTABLE, Id
from services.common.contracts.topics import ARTICLES, CARDS, CLASSIFICATIONS, ArticleChange, ClassificationChange
from services.common.errors import InvalidError, NotFoundError, UnavailableError
from services.common.http.app import component
from services.common.http.circuit_breaker import CircuitBreaker
from services.common.solr.core import SolrCore
from services.common.text.embedding import unpack_embedding
from services.hybrid.cache.article_cache import ArticleCache, classified, listing_of
from services.hybrid.cache.filter_index import ItemData, as_report, filter_keys_of
from services.hybrid.recommendations.models import Degradable, Listing
from services.ranking.arrays import top_k
from services.ranking.strategies import reasons

router = api_router("recommendations")

LEAST_COSINE = 0.4
# A share of the article's own MoreLikeThis score. It filters matches in languages that the embeddings handle badly.
LEAST_WORDS_SHARE = 0.1
BODY_CHARACTERS = 3_000
# When Solr is unavailable there is no word match to confirm a result, so the threshold is higher.
LEAST_COSINE_ALONE = 0.5
MOST_RELATED = 50


class RelatedArticle(Listing):
    score: float
    """From 0 to 1: the mean of how alike the two are in words and in meaning."""
    reason: str


class Related(Degradable):
    items: list[RelatedArticle]


class RelatedSearch:
    def __init__(self, context: ServiceContext, article_cache: ArticleCache) -> None:
        self._article_cache = article_cache
        self._breaker = CircuitBreaker("solr", seconds=3)
        self._service_client = context.service_client
        self._core = SolrCore("articles", context.settings, timeout=5)
        self._field = f"text_{context.settings.language}"

    def id_at(self, url: str) -> str:
        found = orjson.loads(
            self._service_client.call_blocking("ingest", "GET", "/internal/ingest/article", params={"url": url})
        )
        card = found and fetch_rows(self._service_client, CARDS, [found]).get(found)
        if not card or (card.embargo_until or 0) > clock.now():
            raise NotFoundError(f"There is no article at {url}.")
        return str(found)

    async def related(self, article: str, limit: int, unavailable: set[str]) -> list[ItemData]:
        """Adds to `unavailable` any part that it had to do without."""
        try:
            return await self._breaker.call(partial(asyncio.to_thread, self._search, article, limit))
        except UnavailableError as error:
            unavailable.add(error.dependency or "solr")
            return self._from_memory(article, limit)

    def _from_memory(self, article: str, limit: int) -> list[ItemData]:
        catalog = self._article_cache.catalog
        if (seed := catalog.rows.get(article)) is None or catalog.embargoed[seed]:
            return []
        others = self._article_cache.visible() & (catalog.story != catalog.story[seed])
        cosines = np.where(others, catalog.embeddings.vectors @ catalog.embeddings.vectors[seed], 0)
        stories: dict[str, ItemData] = {}
        for row in top_k(cosines, 3 * limit).tolist():
            if cosines[row] >= LEAST_COSINE_ALONE:
                listing = self._article_cache.listings[row]
                extras = {"also": [], "score": min(cosines.item(row), 1), "reason": reasons.RELATED}
                stories.setdefault(listing["story"], listing | extras)
        return list(stories.values())[:limit]

    def _search(self, article: str, limit: int) -> list[ItemData]:
        seed = fetch_rows(self._service_client, ARTICLES, [article]).get(article)
        # What is related to an embargoed article would give its subject away.
        if seed is None or (seed.embargo_until or 0) > clock.now():
            raise NotFoundError(f'There is no article "{article}".')
        shares = self._more_like_this(seed, rows=30 + 3 * limit)
        known = fetch_rows(self._service_client, CLASSIFICATIONS, {article, *shares})
        scores = _combined_scores(known[article], known, shares) if article in known else {}
        cards, now = fetch_rows(self._service_client, CARDS, scores), clock.now()
        stories: dict[str, dict[str, Any]] = {}
        for other in sorted(cards, key=lambda other: (-scores[other], other)):
            card, story = cards[other], known[other].story
            # A story spans a few days, and a copy of the article may have been published again long after.
            if card.title == seed.title or not (card.embargo_until or 0) <= now < (card.expires_at or now + 1):
                continue
            listing = classified(listing_of(card), known[other])
            if not self._article_cache.editorial.blocked.isdisjoint(filter_keys_of(listing)):
                continue
            if story in stories:
                stories[story]["also"].append(as_report(listing))
            else:
                stories[story] = listing | {"also": [], "score": scores[other], "reason": reasons.RELATED}
        return list(stories.values())[:limit]

    def _more_like_this(self, seed: ArticleChange, *, rows: int) -> dict[str, float]:
        """Solr's MoreLikeThis scores, as shares of the best, which is the article's own."""
        # The headline counts three times, as it says most about the subject.
        text = " ".join([seed.title] * 3 + [seed.summary, seed.body[:BODY_CHARACTERS]])
        query = f"{{!mlt_content qf={self._field} mintf=1 mindf=2 minwl=2 maxqt=25 boost=true v=$text}}"
        found = self._core.search(query, text=text, fl="id,score", rows=rows)["response"]["docs"]
        return {each["id"]: each["score"] / found[0]["score"] for each in found}


def _combined_scores(
    seed: ClassificationChange, known: dict[str, ClassificationChange], shares: dict[str, float]
) -> dict[str, float]:
    scores, direction = {}, unpack_embedding(seed.embedding)
    for other in known.values():
        if other.story != seed.story and len(other.embedding) == len(seed.embedding):
            cosine, share = float(unpack_embedding(other.embedding) @ direction), shares[other.id]
            if cosine >= LEAST_COSINE and share >= LEAST_WORDS_SHARE:
                scores[other.id] = (min(cosine, 1) + share) / 2
    return scores


@router.get("/v1/related", response_model=Related)
@allow("read")
async def get_related(
    related_search: Annotated[RelatedSearch, component(RelatedSearch)],
    article: Id | None = None,
    url: Annotated[str | None, Query(max_length=2_000, pattern=PRINTABLE, description="In place of `article`.")] = None,
    limit: Annotated[int, Query(ge=1, le=MOST_RELATED)] = 10,
) -> dict[str, Any]:
    """Other stories on an article's subject, from the whole archive. Fewer than `limit`, or none, if that is all."""
    if bool(article) == bool(url):
        raise InvalidError("give either `article` or `url`", field="article")
    unavailable: set[str] = set()
    items = await related_search.related(
        article or await asyncio.to_thread(related_search.id_at, url or ""), limit, unavailable
    )
    return {"items": items, "fallback": bool(unavailable), "unavailable": sorted(unavailable)}
