import asyncio

import pytest

from services.common import clock
from services.common.auth.callers import reader_caller
from services.common.auth.list_ids import ListSigner
from services.common.errors import TooManyError
from services.profile.events.count_limits import CountLimiter
from services.profile.events.recorder import EventRecorder
from services.profile.settings import ProfileSettings
from tests.profile.events.test_event_store import NOW, event


def test_an_origin_adds_a_small_share_of_a_days_reads_however_many_articles_it_names(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)
    limiter = CountLimiter()

    def admitted(origin, articles):
        return sum(limiter.admits(origin, str(article), "read") for article in articles)

    assert admitted("home", ["same"] * 10) == 3
    assert admitted("forger", range(110_000)) == 30
    assert admitted("home", ["same"]) == 0
    assert admitted(None, ["same"] * 9_867) == 9_867
    assert admitted("office", range(1_000)) == 100
    monkeypatch.setattr(clock, "now", lambda: NOW + clock.DAY)
    assert admitted("forger", range(1_000)) == 30


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize(("guests", "most", "whose"), [(1, 20, "for this reader"), (1000, 107, "from this address")])
async def test_a_browser_has_a_daily_quota_of_events(new_context, monkeypatch, guests, most, whose):
    context = new_context("profile")
    recorder = EventRecorder(
        context.database, ProfileSettings(reader_events_per_minute=1), ListSigner(context.settings)
    )
    running = asyncio.create_task(recorder.run())

    async def report(minute):
        monkeypatch.setattr(clock, "now", lambda: NOW + minute * clock.MINUTE)
        guest = reader_caller(f"guest {minute % guests}", lifetime=None, kind="guest", address_hash="home")
        return await recorder.record([event("read", "a", reader=guest.reader, verified=True)], guest)

    assert [await report(minute) for minute in range(most)] == [1] * most
    with pytest.raises(TooManyError, match=f"Too many events {whose} today"):
        await report(most)
    running.cancel()
