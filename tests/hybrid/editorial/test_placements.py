"""Filters, placements, editors' rules, attribution and paging. Each test keeps to a section of its own."""

import random
from collections import Counter

import pytest

from tests.support.news import article, from_now, hours_ago, named, run_of
from tests.support.server import eventually

SETTINGS = {"matching": "plain", "min_live": 0}
LIST_ROUTES = ["recommendations", "boxes", "atom"]
STRATEGIES = ["learned", "tree", "hybrid", "personal", "popular", "latest"]


def make_placement(server, section, count=8, **settings):
    server.add_articles(*run_of(section, count))
    server.place(section, **{"strategy": "latest", "limit": 4, "filters": {"section": [section]}} | settings)


@pytest.fixture(scope="module")
def mixed(server):
    server.add_articles(
        article("m1", 1, section="Mixed", tags=["Rome"], language="en-GB", source="a.example", restricted=True),
        article("m2", 5, section="Mixed", tags=["Oslo"], language="de", image="https://news.example/2.jpg"),
        article("m3", 30, section="Mixed", tags=["Oslo", "Rome"], categories={"Sports": 0.6, "World": 0.4}),
        article("m4", 24 * 6, section="Mixed"),
    )


@pytest.mark.usefixtures("mixed")
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "m1 m2 m3"),
        ({"category": ["sports"]}, "m3"),
        ({"category": ["World"]}, "m1 m2"),
        ({"tag": ["ROME"]}, "m1 m3"),
        ({"tag": ["Rome", "Oslo"], "language": ["de"]}, "m2"),
        ({"language": ["en"], "source": ["A.example"]}, "m1"),
        ({"restricted": False}, "m2 m3"),
        ({"restricted": True}, "m1"),
        ({"has_image": True}, "m2"),
        ({"max_age_hours": 3}, "m1"),
        ({"max_age_hours": 24 * 7}, "m1 m2 m3 m4"),
        ({"since": hours_ago(24 * 7), "until": hours_ago(5)}, "m3 m4"),
        ({"feed": ["none such"]}, ""),
    ],
)
def test_filters_hold_for_every_strategy_in_a_request_or_a_placement(server, filters, expected):
    filters = {"section": ["mixed"], **filters}
    for strategy in STRATEGIES:
        assert sorted(server.listed(strategy=strategy, **filters)) == expected.split(), strategy
    server.place("filtered", strategy="latest", filters=filters)
    assert server.listed(placement="filtered") == expected.split()


def test_a_misspelt_category_is_named_and_one_with_no_articles_gives_an_empty_list(server):
    assert server.listed(category="life style") == []
    misspelt = {"category": ["Arts", "Sprots"]}
    replies = [server.get(f"/v1/{path}", params=misspelt | {"placement": "latest"}) for path in LIST_ROUTES]
    for reply in *replies, server.post("/v1/digests", json=misspelt | {"edition": "one", "readers": ["ada"]}):
        assert reply.status_code == 422
        assert reply.json()["detail"].startswith('category: unknown category "Sprots"; choose from ')


def test_a_placement_changes_at_once_and_a_request_may_narrow_it(server):
    make_placement(server, "plain", title="Plain")
    page = server.read("/v1/recommendations", placement="plain")
    assert (page["title"], page["strategy"], page["fallback"]) == ("Plain", "latest", False)
    assert [item["id"] for item in page["items"]] == named("plain", 0, 1, 2, 3)
    assert server.listed(placement="plain", limit=2, until=hours_ago(1.025)) == named("plain", 3, 4)

    server.place("plain", **server.read("/v1/placements/plain") | {"limit": 1})
    assert server.listed(placement="plain") == ["plain-0"]
    server.write("/v1/placements/plain", method="DELETE")
    reply = server.get("/v1/recommendations?placement=plain")
    assert reply.status_code == 404
    assert reply.json()["detail"] == 'There is no placement "plain"; PUT /v1/placements/plain makes it.'


def test_deleting_a_built_in_placement_restores_it(server):
    assert server.place("for-you", alpha=0.5)["built_in"]
    assert server.read("/v1/recommendations", placement="for-you")["strategy"] == "hybrid"
    server.write("/v1/placements/for-you", method="DELETE")
    assert server.read("/v1/recommendations", placement="for-you")["strategy"] == "learned"


@pytest.mark.parametrize(
    ("path", "body", "detail"),
    [
        ("placements/a", {"filters": {"sections": ["x"]}}, "filters.sections: unknown field; did you mean `section`?"),
        ("placements/a", {"alpha": 2}, "alpha: Input should be less than or equal to 1"),
        ("placements/a", {"experiment": {"name": "t", "variants": [{"name": "a"}] * 2}}, "a name of its own"),
        ("placements/a", {"filters": {"category": ["Sprots"]}}, 'filters.category: unknown category "Sprots"'),
        ("rules", {"action": "block", "kind": "category", "target": "Sprots"}, 'target: unknown category "Sprots"'),
        ("placements/for-you", {"strategy": "related"}, 'an article, and "for-you" is shown without one'),
        (
            "placements/digest",
            {"experiment": {"name": "t", "variants": [{"name": "a"}, {"name": "b", "strategy": "related"}]}},
            "a variant can be `related` only if the placement's own strategy is",
        ),
        ("placements/a.b", {}, "name: should be made of a-z, 0-9, - and _, starting with a letter or digit"),
        ("rules", {"action": "bury", "target": "x", "starts_at": "9998-12-31T12:00Z"}, "should be within a year"),
        ("rules", {"action": "pin", "target": "x"}, "a pin needs an article as its `target`, and a `placement`"),
        ("rules", {"action": "bury", "target": "x", "placement": "no"}, 'placement: there is no placement "no"'),
        ("rules", {"action": "bury", "target": "x", "expires_at": hours_ago(1)}, "expires_at: should be in the future"),
    ],
)
def test_a_mistake_is_named(server, path, body, detail):
    reply = server.request("POST" if path == "rules" else "PUT", f"/v1/{path}", json=body)
    assert reply.status_code == 422
    assert detail in reply.json()["detail"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_caps_hold_and_the_list_stays_full(server, strategy):
    sources = ["busy"] * 30 + ["b", "b", "b", "c", "d"]
    server.add_articles(*(each | {"source": name} for each, name in zip(run_of("capped", 35), sources, strict=True)))
    server.place("capped", strategy=strategy, limit=6, caps={"source": 2}, filters={"section": ["capped"]})
    assert Counter(item["source"] for item in server.recommend(placement="capped")) == {
        "busy": 2,
        "b": 2,
        "c": 1,
        "d": 1,
    }
    # A page that the caps cut short is not the last.
    assert server.read("/v1/recommendations", placement="capped", limit=20)["next_cursor"]


def test_a_muted_publisher_is_not_among_a_storys_other_reports(server):
    title = "Dam bursts above the village of Little Wending"
    server.add_articles(*(article(name, title=title, section="dam", source=name) for name in ("x.test", "y.test")))
    server.write("/v1/readers/picky/mutes", {"kind": "source", "name": "y.test"})
    (anyones,), (theirs,) = (server.recommend(section="dam", reader=reader) for reader in ("anyone", "picky"))
    assert (len(anyones["also"]), theirs["id"], theirs["also"]) == (1, "x.test", [])


def test_a_block_on_a_story_covers_its_later_reports_too(server):
    title = "Lighthouse keeper rescues the crew of the Marigold"
    reports = [article(f"wreck-{n}", title=title, section="wreck", source=f"{n}.test") for n in range(3)]
    server.add_articles(*reports[:2])
    (card,) = server.recommend(section="wreck")
    rule = server.rule("block", card["story"], kind="story")
    assert (rule["title"], rule["matches"]) == (title, 2)
    server.add_articles(reports[2])
    assert server.listed(section="wreck") == []


def test_a_block_on_a_story_holds_when_it_merges_into_another(server):
    title = "Zookeepers recapture the lynx that escaped from Harrowby"
    # One publisher's reports are not grouped until another's shows that they belong together.
    server.add_articles(*(article(name, title=title, section="lynx", source="planet.test") for name in ("am", "pm")))
    stories = {card["story"] for card in server.recommend(section="lynx")}
    for story in stories:
        server.place(f"lynx-{story}", strategy="latest", filters={"section": ["lynx"]})
        server.rule("block", story, kind="story", placement=f"lynx-{story}")
    server.add_articles(article("bugle", title=title, section="lynx", source="bugle.test"))
    assert len(server.listed(section="lynx")) == 1
    assert [server.listed(placement=f"lynx-{story}") for story in stories] == [[], []]
    rules = [server.rule("block", story, kind="story", placement=f"lynx-{story}", note="Again") for story in stories]
    assert [(rule["title"], rule["matches"], "reports" in rule) for rule in rules] == [(title, 3, False)] * 2


def test_boxes_share_no_story_and_a_pin_below_is_not_taken_by_a_box_above(server):
    make_placement(server, "top", 12)
    server.place("below", strategy="latest", limit=3, filters={"section": ["top"]})
    server.rule("pin", "top-1", placement="below", position=2)
    boxes = server.read("/v1/boxes", placement=["top", "below"], article="top-0")["boxes"]
    assert [[item["id"] for item in each["items"]] for each in boxes] == [
        named("top", 2, 3, 4, 5),
        named("top", 6, 1, 7),
    ]
    assert server.listed(placement="top", cursor=boxes[0]["next_cursor"]) == named("top", 8, 9, 10, 11)


def test_a_pin_holds_its_place_until_it_expires_or_is_read(server):
    make_placement(server, "pins")
    server.add_articles(article("evergreen", 24 * 10, title="How to vote"))
    rule = server.rule("pin", "evergreen", placement="pins", position=2)
    assert (rule["title"], rule["matches"]) == ("How to vote", 1)
    assert from_now(23.9 * 3600) < rule["expires_at"] < from_now(24.1 * 3600)
    items = server.recommend(placement="pins")
    assert [(item["id"], item["pinned"]) for item in items[:2]] == [("pins-0", False), ("evergreen", True)]
    assert len(items) == 4
    assert "evergreen" not in server.listed(placement="pins", section="pins")
    server.add_reads("voter", "evergreen")
    assert server.listed(placement="pins", reader="voter") == named("pins", 0, 1, 2, 3)

    assert server.rule("pin", "evergreen", placement="pins", expires_at=from_now(1.5))["id"] == rule["id"]
    eventually(lambda: server.listed(placement="pins") == named("pins", 0, 1, 2, 3))
    assert rule["id"] not in [each["id"] for each in server.read("/v1/rules")["items"]]


def test_a_pin_on_a_later_page_keeps_its_place(server):
    make_placement(server, "later", 12)
    server.rule("pin", "later-11", placement="later", position=6)
    cursor = server.read("/v1/recommendations", placement="later")["next_cursor"]
    assert server.listed(placement="later", cursor=cursor) == named("later", 4, 11, 5, 6)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_boosts_rise_and_the_buried_come_last(server, strategy):
    section = f"moved-{strategy}"
    make_placement(server, section, 6, strategy=strategy, limit=10)
    server.set_profile("mover", {"World": 1})
    before = server.listed(strategy="latest", section=section)
    server.rule("boost", f"{section}-5", factor=20)
    server.rule("bury", f"{section}-0")
    listed = server.listed(placement=section, reader="mover")
    assert (listed[0], listed[-1], len(listed)) == (f"{section}-5", f"{section}-0", 6)
    assert server.listed(strategy="latest", section=section) == before


def test_a_block_holds_everywhere_or_in_its_placement_until_it_is_deleted(server):
    make_placement(server, "blocks")
    server.add_articles(article("spam", 0.5, section="blocks", source="Spam.example"))
    everywhere = server.rule("block", "spam.example", kind="source")
    server.rule("block", "blocks-0", placement="blocks")
    assert server.listed(placement="blocks") == named("blocks", 1, 2, 3, 4)
    for strategy in STRATEGIES:
        assert sorted(server.listed(strategy=strategy, section="blocks")) == named("blocks", *range(8))
    server.write(f"/v1/rules/{everywhere['id']}", method="DELETE")
    assert server.listed(placement="blocks")[0] == "spam"


def test_a_rule_waits_for_its_start(server):
    make_placement(server, "timed")
    server.rule("block", "timed-0", starts_at=from_now(3600))
    server.rule("block", "timed-1", starts_at=from_now(1))
    eventually(lambda: server.listed(placement="timed") == named("timed", 0, 2, 3, 4))


def test_withdrawn_embargoed_and_expired_articles_leave_even_when_pinned(server):
    make_placement(server, "gone")
    server.add_articles(
        article("early", 0.1, section="gone", embargo_until=from_now(3600)),
        article("brief", 0.2, section="gone", expires_at=from_now(1)),
    )
    for target in "early", "brief", "gone-0":
        server.rule("pin", target, placement="gone")
    server.write("/v1/articles/gone-0", method="DELETE")
    assert not {"early", "gone-0"} & set(server.listed(placement="gone"))
    eventually(lambda: server.listed(placement="gone") == named("gone", 1, 2, 3, 4))


def test_clicks_are_attributed_to_the_variant_that_each_reader_always_gets(server):
    variants = [{"name": "usual"}, {"name": "blend", "alpha": 0.5}]
    make_placement(server, "tested", experiment={"name": "spring", "variants": variants})
    events, readers = [], Counter()
    for reader in (f"tester {n}" for n in range(40)):
        page, again = (server.read("/v1/recommendations", placement="tested", reader=reader) for _ in range(2))
        assert page["variant"] == again["variant"]
        assert page["strategy"] == {"usual": "latest", "blend": "hybrid"}[page["variant"]]
        readers[page["variant"]] += 1
        about = [{"reader": reader, "article": item["id"], "list_id": page["id"]} for item in page["items"]]
        events += [each | {"type": "shown"} for each in about]
        for each in about[: 3 if page["variant"] == "blend" else 1]:
            events += [each | {"type": "read"}, each | {"type": "read", "seconds": 40}]
    outside = server.read("/v1/recommendations", placement="tested", reader="tester 0", strategy="popular")
    events.append({"reader": "tester 0", "article": "tested-0", "list_id": outside["id"], "type": "read"})
    events.append({"reader": "tester 0", "article": "tested-1", "list_id": "from elsewhere", "type": "read"})
    server.write("/v1/events", {"events": [event | {"id": str(n)} for n, event in enumerate(events)]})

    plain, usual, blend = server.read("/v1/attribution", placement="tested")["items"]
    assert (plain["variant"], plain["shown"], plain["reads"]) == (None, 1, 1)
    assert (usual["variant"], usual["readers"], usual["shown"]) == ("usual", readers["usual"], 4 * readers["usual"])
    assert (usual["rate"], blend["rate"], usual["versus_control"]) == (0.25, 0.75, None)
    assert usual["low"] < 0.25 < usual["high"] < blend["low"] < 0.75 < blend["high"]
    assert 0 < blend["versus_control"]["low"] < blend["versus_control"]["difference"] == 0.5
    assert blend["versus_control"]["p"] < 0.001
    assert server.read("/v1/attribution", until=hours_ago(1))["items"] == []


@pytest.fixture(scope="module")
def stocked(server):
    dice = random.Random(1)
    spread = [each | {"categories": {dice.choice(["Arts", "Sports"]): dice.random()}} for each in run_of("paged", 260)]
    server.add_articles(*spread)
    return server


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_pages_have_no_repeats_or_gaps_while_articles_and_clicks_arrive(stocked, strategy):
    stocked.set_profile(strategy, {"Arts": 1})
    asked = {"reader": strategy, "strategy": strategy, "limit": 45, "section": "paged"}
    seen, cursor, turn = [], "", 0
    while cursor is not None:
        page = stocked.read("/v1/recommendations", cursor=cursor, **asked)
        seen += [item["id"] for item in page["items"]]
        cursor, turn = page["next_cursor"], turn + 1
        assert len(page["items"]) == 45 or cursor is None
        if turn in (1, 4):
            stocked.add_articles(article(f"new {strategy} {turn}", 0, section="paged", categories={"Sports": 1}))
            stocked.add_reads(strategy, *seen[-5:])
            stocked.set_profile(strategy, {"Sports": turn, "Arts": 2})
    assert sorted(seen) == sorted(stocked.listed(strategy="latest", limit=1000, section="paged"))


@pytest.mark.parametrize("damage", [lambda text: text[:-4], lambda text: "x" + text[1:], lambda _: "é", lambda _: "AA"])
def test_a_damaged_cursor_is_refused(stocked, damage):
    cursor = stocked.read("/v1/recommendations", strategy="latest")["next_cursor"]
    reply = stocked.get("/v1/recommendations", params={"cursor": damage(cursor)})
    assert (reply.status_code, reply.json()["detail"]) == (
        422,
        "cursor: should be a `next_cursor` from an earlier reply",
    )


def test_a_variant_that_has_run_cannot_rank_another_way_under_its_name(server):
    def put(name, alpha, weight=1, **settings):
        variants = [{"name": "control"}, {"name": "blend", "alpha": alpha, "weight": weight}]
        return server.put("/v1/placements/pooled", json={"experiment": {"name": name, "variants": variants}} | settings)

    assert put("spring", 0.3).is_success
    assert put("spring", 0.3, weight=5, title="Wider", strategy="learned").is_success
    assert put("spring", 0.9).json()["detail"].startswith('The variant "blend" of the test "spring" has run with')
    assert put("spring", 0.3, strategy="latest").json()["detail"].startswith('The variant "control"')
    server.write("/v1/placements/pooled", method="DELETE")
    assert put("spring", 0.9).status_code == 409
    assert put("summer", 0.9).is_success
