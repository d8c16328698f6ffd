from typing import Annotated

from fastapi import Query, Response

from services.common.access import allow, api_router
from services.common.service import ContextDep, as_json, provided
from services.common.wire import Id
from services.hybrid.briefs import brief_for
from services.hybrid.categories import check_categories
from services.hybrid.digests.atom import as_atom
from services.hybrid.digests.mailing import Mailing
from services.hybrid.digests.models import Digests, DigestsIn
from services.hybrid.editorial.models import Limit, Slug
from services.hybrid.filters import Filters
from services.hybrid.lists import Lists
from services.hybrid.supply import NewsstandDep, Supply

router = api_router("digests")


class Atom(Response):
    media_type = "application/atom+xml"


class AtomQuery(Filters, extra="ignore"):
    token: str | None = None
    """The reader's feed token, for feed readers, which cannot send a header."""
    reader: Id | None = None
    """With a token, leave it out."""
    placement: Slug = "for-you"
    limit: Limit = 30


@router.post("/v1/digests", response_model=Digests)
@allow("readers")
async def make_digests(
    body: DigestsIn, context: ContextDep, newsstand: NewsstandDep, supply: Annotated[Supply, provided(Supply)]
) -> Response:
    """A newsletter's list for each of many readers, with no story that they were sent before and nothing they read."""
    await check_categories(body.category, newsstand.catalog, context.peers)
    mailing, unavailable = Mailing(context, newsstand, body), sorted(supply.silent())
    head = {"edition": body.edition, "title": mailing.placement.title}
    return as_json(
        head | {"fallback": bool(unavailable), "unavailable": unavailable, "digests": await mailing.digests()}
    )


@router.get("/v1/atom", response_class=Atom)
@allow("feed", "own")
async def get_atom_feed(
    query: Annotated[AtomQuery, Query()], lists: Annotated[Lists, provided(Lists)], newsstand: NewsstandDep
) -> Atom:
    """A reader's ranked list as a private Atom feed."""
    brief = brief_for(newsstand.desk.placement(query.placement), query.reader, limit=query.limit, filters=query)
    (page,) = await lists.page(query.reader, [brief])
    headers = {"Cache-Control": "private, no-store", "X-Robots-Tag": "noindex", "Referrer-Policy": "no-referrer"}
    return Atom(as_atom(page, reader=query.reader or ""), headers=headers)
