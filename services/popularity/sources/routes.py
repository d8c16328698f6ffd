from services.common.auth.access import CallerDep, allow, api_router
from services.common.auth.callers import Caller
from services.common.auth.outbound import may_connect_to
from services.common.errors import ForbiddenError
from services.common.http.app import ContextDep
from services.common.http.versions import PreconditionDep
from services.popularity.sources import store
from services.popularity.sources.models import USUAL_URLS, Source, SourceChange, SourceId, SourceIn, Sources

router = api_router("sources")


@router.post("/v1/sources", status_code=201)
@allow("editorial")
def add_source(body: SourceIn, context: ContextDep, caller: CallerDep) -> Source:
    """Start taking posts from X, Bluesky or Mastodon."""
    _check_address(body.url, caller)
    with context.database.write() as connection:
        return store.add(connection, body)


@router.get("/v1/sources")
@allow("editorial")
def list_sources(context: ContextDep) -> Sources:
    """Each source with its status, rate and last error."""
    with context.database.read() as connection:
        return Sources(items=store.every(connection))


@router.get("/v1/sources/{source}")
@allow("editorial")
def get_source(source: SourceId, context: ContextDep) -> Source:
    """One source with its status, rate and last error."""
    with context.database.read() as connection:
        return store.one(connection, source)


@router.patch("/v1/sources/{source}")
@allow("editorial")
def change_source(
    source: SourceId, body: SourceChange, context: ContextDep, caller: CallerDep, precondition: PreconditionDep
) -> Source:
    """Change, pause or resume a source. It reconnects at once."""
    _check_address(body.url, caller)
    with context.database.write() as connection:
        precondition.check(store.one(connection, source), "this source")
        return store.change(connection, source, body)


@router.delete("/v1/sources/{source}", status_code=204)
@allow("editorial")
def remove_source(source: SourceId, context: ContextDep, precondition: PreconditionDep) -> None:
    """Stop a source and forget its token. The posts that it brought still count."""
    with context.database.write() as connection:
        precondition.check(store.one(connection, source), "this source")
        store.remove(connection, source)


def _check_address(url: str | None, caller: Caller) -> None:
    # With TLS, a name that later leads somewhere else fails its certificate check.
    if url is not None and url not in USUAL_URLS and not may_connect_to(caller, url, schemes=("https", "wss")):
        raise ForbiddenError(
            "Only the admin may give a source a `url` that is not a public https:// or wss:// address."
        )
