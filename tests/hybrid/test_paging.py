import random

import numpy as np
import pytest

from services.common import clock
from services.common.errors import InvalidError
from services.hybrid import cursors
from services.hybrid.jobs import tidy
from services.ranking.catalog import hashed
from tests.ranking.newsroom import Newsroom
from tests.support.news import article, run_of

SETTINGS = {"matching": "plain"}


@pytest.fixture(scope="module")
def stocked(server):
    dice = random.Random(1)
    spread = [each | {"categories": {dice.choice(["Arts", "Sports"]): dice.random()}} for each in run_of("all", 260)]
    server.add_articles(*spread)
    return server


@pytest.mark.parametrize("strategy", ["learned", "tree", "hybrid", "personal", "popular", "latest"])
def test_no_repeats_or_gaps_while_articles_and_clicks_arrive(stocked, strategy):
    stocked.set_profile(strategy, {"Arts": 1})
    seen, cursor, turn = [], "", 0
    while cursor is not None:
        page = stocked.read("/v1/recommendations", reader=strategy, strategy=strategy, limit=45, cursor=cursor)
        seen += [item["id"] for item in page["items"]]
        cursor, turn = page["next_cursor"], turn + 1
        assert len(page["items"]) == 45 or cursor is None
        if turn in (1, 4):
            stocked.add_articles(article(f"new {strategy} {turn}", 0, categories={"Sports": 1}))
            stocked.add_reads(strategy, *seen[-5:])
            stocked.set_profile(strategy, {"Sports": turn, "Arts": 2})
    assert sorted(seen) == sorted(stocked.listed(strategy="latest", limit=1000))


@pytest.mark.parametrize("damage", [lambda text: text[:-4], lambda text: "x" + text[1:], lambda _: "é", lambda _: "AA"])
def test_a_damaged_cursor_is_refused(stocked, damage):
    cursor = stocked.read("/v1/recommendations", strategy="latest")["next_cursor"]
    reply = stocked.get("/v1/recommendations", params={"cursor": damage(cursor)})
    assert (reply.status_code, reply.json()["detail"]) == (
        422,
        "cursor: should be a `next_cursor` from an earlier reply",
    )


def test_what_was_served_follows_its_story_through_a_merge_a_split_and_a_withdrawal():
    room = Newsroom()
    for name in "abc":
        room.publish(name, story="first" if name in "ab" else "second")
    served = cursors.served_of([{"id": "a", "story": "first"}])

    def closed():
        stories = cursors.stories_of(served, room.catalog)
        return "".join(name for name, row in room.catalog.rows.items() if room.catalog.story[row] in stories)

    assert closed() == "ab"
    room.publish("a", story="second")
    assert closed() == "ac"
    room.catalog.remove("a")
    assert closed() == "b"


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_cursor_stays_short_at_any_depth_and_deep_ones_last_a_day(new_context, monkeypatch):
    context, text = new_context("hybrid"), ""
    everything = np.array([(hashed(str(n)), n) for n in range(6000)])
    for start in range(0, len(everything), 60):
        earlier = await cursors.read(text, context.database)
        text = await cursors.write(earlier, everything[start : start + 60], place=start + 60, database=context.database)
        assert len(text) <= cursors.MAX_LENGTH
    tidy(context)
    cursor = await cursors.read(text, context.database)
    assert (cursor.place, sorted(cursor.served.tolist())) == (6000, sorted(everything.tolist()))

    tomorrow = clock.now() + clock.DAY
    monkeypatch.setattr(clock, "now", lambda: tomorrow)
    tidy(context)
    with pytest.raises(InvalidError, match="more than a day old"):
        await cursors.read(text, context.database)
