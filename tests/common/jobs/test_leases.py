import pytest

from services.common import clock
from services.common.context import ServiceContext
from services.common.jobs import leases
from services.common.jobs.leases import Lease
from tests.support.server import eventually


@pytest.fixture
def replicas(new_context):
    first = new_context("profile")
    second = ServiceContext("profile", first.settings)
    second.replica = "second"
    for context in (first, second):
        # As on PostgreSQL, whichever database this is.
        context.database.embedded = False
    yield first, second
    second.database.close()


def hold_lease(*contexts):
    return [context.holds_lease.is_set() for context in contexts]


def test_one_replica_holds_the_lease_until_it_releases_it(replicas):
    first, second = map(Lease, replicas)
    first.renew()
    second.renew()
    assert hold_lease(*replicas) == [True, False]
    first.release()
    first.renew()
    second.renew()
    assert hold_lease(*replicas) == [False, True]


def test_another_takes_over_from_a_replica_that_died(replicas, monkeypatch):
    first, second = map(Lease, replicas)
    first.renew()
    later = clock.now() + leases.LEASE_SECONDS + 1
    monkeypatch.setattr(clock, "now", lambda: later)
    second.renew()
    first.renew()
    assert hold_lease(*replicas) == [False, True]


def test_a_replica_that_cannot_renew_stops_its_jobs_by_itself(replicas, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1.1)
    Lease(replicas[0]).renew()
    eventually(lambda: not replicas[0].holds_lease.is_set())
