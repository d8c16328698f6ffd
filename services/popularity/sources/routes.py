from services.common.access import allow, api_router
from services.common.service import ContextDep
from services.popularity.sources import store
from services.popularity.sources.models import Source, SourceChange, SourceId, SourceIn, Sources

router = api_router("sources")


@router.post("/v1/sources", status_code=201)
@allow("editorial")
def add_source(body: SourceIn, context: ContextDep) -> Source:
    """Start taking posts from X, Bluesky or Mastodon."""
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
def change_source(source: SourceId, body: SourceChange, context: ContextDep) -> Source:
    """Change, pause or resume a source. It reconnects at once."""
    with context.database.write() as connection:
        return store.change(connection, source, body)


@router.delete("/v1/sources/{source}", status_code=204)
@allow("editorial")
def remove_source(source: SourceId, context: ContextDep) -> None:
    """Stop a source and forget its token. The posts that it brought still count."""
    with context.database.write() as connection:
        store.remove(connection, source)
