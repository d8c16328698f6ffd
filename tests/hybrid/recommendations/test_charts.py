"""Most read and Most talked about, through the API. Each test keeps to a section of its own."""

import pytest

from tests.support.callers import BEHIND_A_PROXY, Visitor, refusal
from tests.support.news import article, from_now, hours_ago, named, run_of

SETTINGS = {"min_live": 0, **BEHIND_A_PROXY}


def add_readers(server, name, count, hours=0):
    event = {"id": f"{name} {hours}", "article": name, "type": "read", "at": hours_ago(hours)}
    server.write("/v1/events", {"events": [event | {"reader": f"reader {n}"} for n in range(count)]})


def chart(server, section, **query):
    query = query if "placement" in query else {"strategy": "most-read"} | query
    return [(item["id"], item["reads"]) for item in server.recommend(section=section, **query)]


def ranked_section(server, section):
    """Its third article has the most readers, then its second, then its first. The rest have none."""
    server.add_articles(*run_of(section, 6))
    for n in range(3):
        add_readers(server, f"{section}-{n}", 2 + n)
    return named(section, 2, 1, 0)


def test_one_post_does_not_beat_forty_readers_but_many_do(server):
    server.add_articles(article("advert", section="race"), article("scoop", section="race"))
    add_readers(server, "scoop", 40)
    posts = [
        {"id": f"p{n}", "author": f"a{n}", "text": "", "links": ["https://news.example/advert"]} for n in range(60)
    ]
    server.add_posts(posts[0])
    assert server.listed(strategy="popular", section="race") == ["scoop", "advert"]
    assert [story["id"] for story in server.read("/v1/trending")["items"]][:2] == ["scoop", "advert"]
    server.add_posts(*posts[1:])
    assert server.listed(strategy="popular", section="race") == ["advert", "scoop"]


def test_readers_are_counted_in_the_window_of_the_request_or_the_placement(server):
    server.add_articles(*(article(name, age, section="w") for name, age in [("now", 1), ("day", 30), ("week", 150)]))
    add_readers(server, "now", 2)
    add_readers(server, "now", 1, hours=0.5)
    add_readers(server, "day", 3, hours=23.5)
    add_readers(server, "day", 4, hours=24.5)
    add_readers(server, "week", 5, hours=140)
    assert chart(server, "w", window="1h") == [("now", 2)]
    assert chart(server, "w") == chart(server, "w", placement="most-read") == [("day", 3), ("now", 2)]
    assert server.read("/v1/recommendations", placement="most-read")["window"] == "24h"
    server.place("weekly", strategy="most-read", window="7d")
    assert chart(server, "w", placement="weekly") == [("week", 5), ("day", 4), ("now", 2)]
    assert chart(server, "w", placement="weekly", window="1h") == [("now", 2)]
    assert chart(server, "w", strategy="latest", limit=1) == [("now", None)]


@pytest.mark.parametrize(
    ("window", "message"), [("8d", "from 1h to 7d"), ("0h", "from 1h to 7d"), ("5", "hours or days, such as 24h or 7d")]
)
def test_a_bad_window_is_refused(server, window, message):
    assert refusal(server.get("/v1/recommendations", params={"window": window})) == (
        422,
        f"window: should be {message}",
    )
    assert refusal(server.put("/v1/placements/bad", json={"window": window})) == (422, f"window: should be {message}")


@pytest.mark.parametrize("placement", ["most-read", "most-talked-about"])
def test_a_chart_keeps_its_order_beside_other_boxes_and_for_those_who_read_it(server, placement):
    order = ranked_section(server, placement)
    boxes = server.read("/v1/boxes", placement=["latest", placement, "for-you"], section=placement)["boxes"]
    assert [[item["id"] for item in box["items"]] for box in boxes] == [named(placement, *range(6)), order, []]
    first, latest = server.read("/v1/boxes", placement=[placement, "latest"], section=placement)["boxes"]
    assert (len(first["items"]), first["next_cursor"], len(latest["items"])) == (3, None, 6)

    query = {"placement": placement, "section": placement, "reader": "reader 0"}
    page = server.read("/v1/recommendations", limit=2, **query)
    assert [item["id"] for item in page["items"]] + server.listed(cursor=page["next_cursor"], **query) == order
    assert server.listed(article=order[0], **query) == order[1:]


@pytest.mark.parametrize("placement", ["most-read", "most-talked-about"])
def test_mutes_blocks_and_embargoes_hold_in_a_chart(server, placement):
    section = f"held-{placement}"
    muted, blocked, embargoed = ranked_section(server, section)
    server.add_articles(
        article(muted, section=section, tags=["dull"]), article(embargoed, section=section, embargo_until=from_now(900))
    )
    server.rule("block", blocked)
    server.write("/v1/readers/picky/mutes", {"kind": "tag", "name": "dull"})
    assert server.listed(placement=placement, section=section) == [muted]
    assert server.listed(placement=placement, section=section, reader="picky") == []


def test_popular_is_a_chart_only_where_a_placement_is_one(server):
    order, query = ranked_section(server, "own"), {"section": "own", "reader": "reader 0"}
    unread = named("own", 3, 4, 5)
    assert server.listed(strategy="popular", **query) == unread
    for name, settings, expected in [
        ("most-talked-about", {}, order),
        ("most-talked-about", {"chart": False}, unread),
        ("most-read", {}, unread),
        ("hot", {"chart": True}, order),
    ]:
        assert server.place(name, title="Ours", strategy="popular", **settings)["strategy"] == "popular"
        assert server.listed(placement=name, **query) == expected
        server.write(f"/v1/placements/{name}", method="DELETE")


def test_coverage_alone_is_neither_called_popular_nor_charted(server):
    report = {"title": "Bridge over the river Tarn collapses in floods", "section": "tarn"}
    server.add_articles(*({"id": f"bridge {n}", "url": f"https://paper{n}.example/bridge"} | report for n in range(3)))
    (item,) = server.recommend(strategy="popular", section="tarn")
    assert item["reason"] == "Several publishers report this"
    assert server.listed(placement="most-talked-about", section="tarn") == []


def test_the_guests_of_one_address_are_only_a_few_readers(server):
    server.add_articles(article("stuffed", section="limits"))
    key = server.write("/v1/keys", {"name": "site", "kind": "publishable"})["key"]
    for _ in range(8):
        with Visitor(server.url, address="203.0.113.9") as visitor:
            visitor.become_guest(key)
            visitor.report("read", "stuffed")
            visitor.report("read", "stuffed", id="again", seconds=20)
    assert chart(server, "limits") == [("stuffed", 3)]
