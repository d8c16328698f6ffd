"""A replica that starts while profile is down, and its caches. Nothing here has a profile to follow."""

import pytest
from fastapi.testclient import TestClient

from services.common import clock
from services.common.auth.access import allow, api_router
from services.common.auth.authenticator import Authenticator
from services.common.auth.callers import Caller, eviction_key, reader_caller, revocation_key
from services.common.context import ServiceContext
from services.common.contracts.topics import RevocationChange
from services.common.errors import UnauthorizedError
from services.common.http.app import service_app
from services.common.settings import Settings
from services.hybrid.cache.cached_reader import CachedReader
from services.hybrid.cache.reader_cache import ReaderCache
from services.ranking.catalog.catalog import Catalog
from services.ranking.readers.reader import Reader

router = api_router()


@router.get("/v1/published")
@allow("read")
def published(reader: str | None = None):
    return reader


@router.get("/v1/personal")
@allow("own")
def personal():
    return None


@pytest.fixture
def context(tmp_path):
    return ServiceContext("hybrid", Settings(data=tmp_path, admin_key="admin", signing_key="signing"))


def test_without_the_revocations_only_what_is_published_is_served(context):
    client, sign = TestClient(service_app(context, [router])), Authenticator(context).signer.sign

    def statuses(credential):
        headers = {"Authorization": f"Bearer {credential}"}
        return [client.get(path, headers=headers).status_code for path in ("/v1/published", "/v1/personal")]

    assert statuses("admin") == [200, 200]
    assert statuses(sign(reader_caller("ada", lifetime=60))) == [200, 503]
    assert statuses(sign(Caller("server", "1", ("admin",)))) == [503, 503]


def test_revocations_empty_the_cache_of_those_readers_alone(context):
    reader_cache = ReaderCache(context.service_client, Catalog())
    authenticator, names = Authenticator(context, [reader_cache.evict]), ("erased", "idle", "other")
    for name in names:
        reader_cache._store(CachedReader(Reader(name), version=1))
    erased, idle, _ = (authenticator.signer.sign(reader_caller(name, lifetime=60)) for name in names)
    ids = (revocation_key("erased"), eviction_key("idle"))
    authenticator._apply([RevocationChange(seq=1, id=each, at=clock.now(), until=None) for each in ids])
    assert [reader_cache.last_known(name).reader.id for name in names] == ["", "", "other"]
    assert authenticator.identify(idle).reader == "idle"
    with pytest.raises(UnauthorizedError, match="revoked"):
        authenticator.identify(erased)
