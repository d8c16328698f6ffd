"""The routes for newsletter digests and for a reader's Atom feed."""

from typing import Annotated

from fastapi import Query, Request, Response

from services.common.auth.access import allow, api_router
from services.common.contracts.fields import Id
from services.common.http.app import ContextDep, as_json, component, origin_of
from services.hybrid.cache.sync import ArticleCacheDep, CacheSync
from services.hybrid.digests.atom import as_atom
from services.hybrid.digests.builder import DigestBuilder
from services.hybrid.digests.models import Digests, DigestsIn
from services.hybrid.editorial.models import Limit, Slug
from services.hybrid.filters import Filters, check_categories
from services.hybrid.recommendations.list_spec import list_spec
from services.hybrid.recommendations.service import RecommendationService

router = api_router("digests")

RecommendationsDep = Annotated[RecommendationService, component(RecommendationService)]


class Atom(Response):
    media_type = "application/atom+xml"


class AtomQuery(Filters):
    token: str | None = None
    """The reader's feed token, for feed readers, which cannot send a header."""
    reader: Id | None = None
    """With a token, leave it out."""
    placement: Slug = "for-you"
    limit: Limit = 30


@router.post("/v1/digests", response_model=Digests)
@allow("readers")
async def make_digests(
    body: DigestsIn,
    context: ContextDep,
    article_cache: ArticleCacheDep,
    cache_sync: Annotated[CacheSync, component(CacheSync)],
    recommendations: RecommendationsDep,
) -> Response:
    """A newsletter's list for each of many readers, with no story that they were sent before and nothing they read."""
    await check_categories(body.category, article_cache.catalog, context.service_client)
    builder = DigestBuilder(context, article_cache, recommendations.list_signer, body)
    unavailable = sorted(cache_sync.unavailable_services())
    head = {"edition": body.edition, "title": builder.placement.title}
    return as_json(
        head | {"fallback": bool(unavailable), "unavailable": unavailable, "digests": await builder.digests()}
    )


@router.get("/v1/atom", response_class=Atom)
@allow("feed", "own")
async def get_atom_feed(
    request: Request,
    query: Annotated[AtomQuery, Query()],
    recommendations: RecommendationsDep,
    article_cache: ArticleCacheDep,
) -> Atom:
    """A reader's ranked list as a private Atom feed."""
    spec = list_spec(article_cache.editorial.placement(query.placement), query.reader, limit=query.limit, filters=query)
    (page,) = await recommendations.page(query.reader, [spec], origin=origin_of(request))
    headers = {"Cache-Control": "private, no-store", "X-Robots-Tag": "noindex", "Referrer-Policy": "no-referrer"}
    return Atom(as_atom(page, reader=query.reader or ""), headers=headers)
