import numpy as np
import pytest

from services.common import clock
from services.common.errors import InvalidError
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
    everything = np.array([(hash63(str(n)), n) for n in range(6000)])
    for start in range(0, len(everything), 60):
        earlier = await cursors.read(text, context.database)
        text = await cursors.write(earlier, everything[start : start + 60], place=start + 60, database=context.database)
        assert len(text) <= cursors.MAX_LENGTH
    purge_expired(context)
    cursor = await cursors.read(text, context.database)
    assert (cursor.place, sorted(cursor.served.tolist())) == (6000, sorted(everything.tolist()))

    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    purge_expired(context)
    with pytest.raises(InvalidError, match="more than a day old"):
        await cursors.read(text, context.database)
