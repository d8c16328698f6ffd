"""A replica that starts while profile is down, and its caches. Nothing here has a profile to follow."""

import pytest
from fastapi.testclient import TestClient

from services.common import clock
from services.common.access import allow, api_router
from services.common.callers import Caller, copies_handle, handle, reader_caller
from services.common.context import Context
from services.common.errors import UnauthorizedError
from services.common.gate import Gate
from services.common.service import service_app
from services.common.settings import Settings
from services.common.topics import RevocationChange
from services.hybrid.copies import Copy
from services.hybrid.tastes import Tastes
from services.ranking.catalog import Catalog
from services.ranking.reader import Reader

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
    return Context("hybrid", Settings(data=tmp_path, admin_key="admin", signing_key="signing"))


def test_without_the_revocations_only_what_is_published_is_served(context):
    client, sign = TestClient(service_app(context, [router])), Gate(context).signer.sign

    def statuses(credential):
        headers = {"Authorization": f"Bearer {credential}"}
        return [client.get(path, headers=headers).status_code for path in ("/v1/published", "/v1/personal")]

    assert statuses("admin") == [200, 200]
    assert statuses(sign(reader_caller("ada", lasts=60))) == [200, 503]
    assert statuses(sign(Caller("server", "1", ("admin",)))) == [503, 503]


def test_revocations_empty_the_cache_of_those_readers_alone(context):
    tastes = Tastes(context.peers, Catalog())
    gate, names = Gate(context, [tastes.forget]), ("erased", "idle", "other")
    for name in names:
        tastes._kept(Copy(Reader(name), version=1))
    erased, idle, _ = (gate.signer.sign(reader_caller(name, lasts=60)) for name in names)
    ids = (handle("erased"), copies_handle("idle"))
    gate._apply([RevocationChange(seq=1, id=each, at=clock.now(), until=None) for each in ids])
    assert [tastes.last_known(name).reader.id for name in names] == ["", "", "other"]
    assert gate.identify(idle).reader == "idle"
    with pytest.raises(UnauthorizedError, match="revoked"):
        gate.identify(erased)
