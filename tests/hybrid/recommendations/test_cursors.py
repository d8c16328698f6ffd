import numpy as np
import pytest

from services.common import clock
from services.common.errors import InvalidError, TooManyError
from services.common.text.hashing import hash63
from services.hybrid.jobs import purge_expired
from services.hybrid.recommendations import cursors
from tests.ranking.synthetic_site import SyntheticSite


def test_what_was_served_follows_its_story_through_a_merge_a_split_and_a_withdrawal():
    site = SyntheticSite()
    for name in "abc":
        site.publish(name, story="first" if name in "ab" else "second")
    served = cursors.served_of([{"id": "a", "story": "first"}])

    def closed():
        stories = cursors.stories_of(served, site.catalog)
        return "".join(name for name, row in site.catalog.rows.items() if site.catalog.story[row] in stories)

    assert closed() == "ab"
    site.publish("a", story="second")
    assert closed() == "ac"
    site.catalog.remove("a")
    assert closed() == "b"


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_cursor_stays_short_at_any_depth_and_deep_ones_last_a_day(new_context, monkeypatch):
    context, text = new_context("hybrid"), ""
    store = cursors.CursorStore(context)
    everything = np.array([(hash63(str(n)), n) for n in range(6000)])
    for start in range(0, len(everything), 60):
        earlier = await store.read(text)
        text = await store.write(earlier, everything[start : start + 60], place=start + 60)
        assert len(text) <= cursors.MAX_LENGTH
    purge_expired(context)
    cursor = await store.read(text)
    assert (cursor.place, sorted(cursor.served.tolist())) == (6000, sorted(everything.tolist()))

    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    purge_expired(context)
    with pytest.raises(InvalidError, match="more than a day old"):
        await store.read(text)


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_browser_cannot_write_its_own_cursor_or_store_without_limit(new_context, monkeypatch):
    monkeypatch.setattr(cursors, "STORED_PER_DAY", 2000)
    ours, theirs = (cursors.CursorStore(new_context("hybrid", signing_key=key)) for key in ("ours", "theirs"))
    page = np.array([(n, n) for n in range(1000)])
    with pytest.raises(InvalidError, match="should be a `next_cursor` from an earlier reply"):
        await ours.read(await theirs.write(cursors.Cursor(), page[:10], place=10))
    for origin in "home", "home", "office", None, None, None:
        await ours.write(cursors.Cursor(), page, place=1000, origin=origin)
    with pytest.raises(TooManyError, match="Too many long lists today"):
        await ours.write(cursors.Cursor(), page, place=1000, origin="home")
    assert (await ours.read(await ours.write(cursors.Cursor(), page[:10], place=10, origin="home"))).place == 10
