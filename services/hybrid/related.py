"""Articles like a given one, from the whole archive: Solr proposes them, and their embeddings must agree."""

from typing import Annotated, Any

import orjson
from fastapi import Query

from services.common import clock
from services.common.access import allow, api_router
from services.common.context import Context
from services.common.errors import InvalidError, NotFoundError
from services.common.following import look_up
from services.common.service import provided
from services.common.solr import Core
from services.common.topics import ARTICLES, CARDS, CLASSIFICATIONS, ArticleChange, ClassificationChange
from services.common.wire import PRINTABLE, Id, Model
from services.hybrid.models import Listing
from services.hybrid.newsstand import embedding_of, listing_of

router = api_router("recommendations")

LEAST_COSINE = 0.4
# Of the score that the article gets for its own words. It guards languages that the embedding model cannot tell apart.
LEAST_WORDS_SHARE = 0.1
OPENING = 3_000


class RelatedArticle(Listing):
    score: float
    """From 0 to 1: the mean of how alike the two are in words and in meaning."""
    reason: str


class Related(Model):
    items: list[RelatedArticle]


class Archive:
    def __init__(self, context: Context) -> None:
        self._peers = context.peers
        self._core = Core("articles", context.settings, timeout=5)
        self._field = f"text_{context.settings.language}"

    def id_at(self, url: str) -> str:
        found = orjson.loads(
            self._peers.call_blocking("ingest", "GET", "/internal/ingest/article", params={"url": url})
        )
        if found is None:
            raise NotFoundError(f"There is no article at {url}.")
        return str(found)

    def related(self, article: str, limit: int) -> list[dict[str, Any]]:
        seed = look_up(self._peers, ARTICLES, [article]).get(article)
        if seed is None:
            raise NotFoundError(f'There is no article "{article}".')
        shares = self._sharing_words(seed, rows=30 + 3 * limit)
        known = look_up(self._peers, CLASSIFICATIONS, {article, *shares})
        scores = _agreed(known[article], known, shares) if article in known else {}
        cards, now = look_up(self._peers, CARDS, scores), clock.now()
        stories: dict[str, dict[str, Any]] = {}
        for other in sorted(cards, key=lambda other: (-scores[other], other)):
            card, story = cards[other], known[other].story
            # A story spans a few days, and a copy of the article may have been published again long after.
            if card.title == seed.title or not (card.embargo_until or 0) <= now < (card.expires_at or now + 1):
                continue
            if story in stories:
                stories[story]["also"].append(listing_of(card))
            else:
                extras = {"categories": known[other].categories, "story": story, "also": [], "score": scores[other]}
                stories[story] = listing_of(card) | extras | {"reason": "On a related subject"}
        return list(stories.values())[:limit]

    def _sharing_words(self, seed: ArticleChange, *, rows: int) -> dict[str, float]:
        """Solr's MoreLikeThis scores, as shares of the best, which is the article's own."""
        # The headline counts three times, as it says most about the subject.
        text = " ".join([seed.title] * 3 + [seed.summary, seed.body[:OPENING]])
        query = f"{{!mlt_content qf={self._field} mintf=1 mindf=2 minwl=2 maxqt=25 boost=true v=$text}}"
        found = self._core.search(query, text=text, fl="id,score", rows=rows)["response"]["docs"]
        return {each["id"]: each["score"] / found[0]["score"] for each in found}


def _agreed(
    seed: ClassificationChange, known: dict[str, ClassificationChange], shares: dict[str, float]
) -> dict[str, float]:
    scores, direction = {}, embedding_of(seed)
    for other in known.values():
        if other.story != seed.story and len(other.embedding) == len(seed.embedding):
            cosine, share = float(embedding_of(other) @ direction), shares[other.id]
            if cosine >= LEAST_COSINE and share >= LEAST_WORDS_SHARE:
                scores[other.id] = (min(cosine, 1) + share) / 2
    return scores


@router.get("/v1/related", response_model=Related)
@allow("read")
def get_related(
    archive: Annotated[Archive, provided(Archive)],
    article: Id | None = None,
    url: Annotated[str | None, Query(max_length=2_000, pattern=PRINTABLE, description="In place of `article`.")] = None,
    limit: Annotated[int, Query(ge=1, le=50)] = 10,
) -> dict[str, Any]:
    """Other stories on an article's subject, from the whole archive. Fewer than `limit`, or none, if that is all."""
    if article and not url:
        return {"items": archive.related(article, limit)}
    if url and not article:
        return {"items": archive.related(archive.id_at(url), limit)}
    raise InvalidError("give either `article` or `url`", field="article")
