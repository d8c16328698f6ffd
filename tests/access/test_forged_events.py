"""What a browser can, and cannot, do to click rates, A/B tests and the site's model."""

import random
import time

import pytest

from services.common.http.client import ServiceClient
from services.common.settings import Settings
from services.hybrid.learning.site_history import site_click_log
from tests.support.callers import BEHIND_A_PROXY, Visitor, refusal, token_for

SETTINGS = BEHIND_A_PROXY | {"retrain_minutes": 0}
ARTICLES = [f"a{number}" for number in range(40)]
SPRING = {"name": "spring", "variants": [{"name": "control"}, {"name": "other"}]}


@pytest.fixture(scope="module", autouse=True)
def articles(server):
    server.add_articles(*({"id": each, "published_at": time.time() - 60 * n} for n, each in enumerate(ARTICLES)))
    fire = {"title": "Fire destroys the old harbour warehouse", "summary": "Crews fought the harbour fire all night."}
    server.add_articles(
        fire | {"id": "fire", "section": "fire", "url": "https://one.example/fire"},
        fire | {"id": "blaze", "section": "fire", "url": "https://two.example/fire", "title": f"{fire['title']} again"},
    )


def events_of(page, reads, **fields):
    """A view of each item, and a read of the first few, with ids made as the first web component made them."""
    ids = [item["id"] for item in page["items"]]
    return [
        {"id": f"{kind} {page['id']} {each}", "type": kind, "article": each, "list_id": page["id"]} | fields
        for kind, some in (("shown", ids), ("read", ids[:reads]))
        for each in some
    ]


def send(caller, events):
    assert caller.post("/v1/events", json={"events": events}).json()["accepted"] == len(events)


def counted(server, placement):
    rates = server.read("/v1/attribution", placement=placement)["items"]
    return [(rate["experiment"], rate["shown"], rate["reads"]) for rate in rates]


def click_log(server):
    return site_click_log(ServiceClient(Settings(url=server.url, admin_key=server.key)))


def test_a_made_up_list_counts_for_nothing_but_its_readers_own_profile(server, visitor, publishable):
    server.place("made-up", strategy="latest", limit=3)
    guest = visitor.become_guest(publishable)["reader"]
    mine = visitor.read("/v1/recommendations", placement="made-up")
    theirs = server.read("/v1/recommendations", placement="made-up", reader="someone else")
    short = mine["id"].partition("~")[0]
    forged = [f"made-up.invented.b.{'0' * 24}", short, theirs["id"], mine["id"][:-4], mine["id"] + "AAAA", "é~é", None]
    forged.append(mine["id"].replace("made-up", "made-up.invented.b"))
    for number, list_id in enumerate(forged):
        send(visitor, events_of(mine | {"id": number}, 1, list_id=list_id))
    send(visitor, events_of(mine | {"items": [{"id": "a30"}, {"id": "a31"}]}, 1))
    assert counted(server, "made-up") == []
    assert not [each for each in click_log(server).impressions if each.reader == guest]
    assert not {mine["items"][0]["id"], "a30"} & set(visitor.listed(strategy="latest", limit=50))

    send(visitor, events_of(mine, 0))
    assert counted(server, "made-up") == [(None, 3, 0)]


def test_every_way_of_getting_a_list_is_attributed(server, visitor, publishable):
    server.place("served", strategy="latest", limit=2)
    first_visit = visitor.using(publishable).read("/v1/recommendations", placement="served")
    visitor.become_guest(publishable)
    send(visitor, events_of(first_visit, 1))
    (box,) = visitor.read("/v1/boxes", placement="served")["boxes"]
    (digest,) = server.write("/v1/digests", {"edition": "1", "readers": ["ada"], "placement": "served"})["digests"]
    by_server = server.read("/v1/recommendations", placement="served", reader="ada")
    send(visitor, events_of(box, 1))
    send(visitor.using(token_for(server, "ada")), events_of(digest, 1) + events_of(by_server, 1))
    send(server, events_of(box | {"id": f"served.{'0' * 24}"}, 1, reader="bo"))
    assert counted(server, "served") == [(None, 10, 5)]

    story = visitor.using(token_for(server, "cy")).read("/v1/recommendations", placement="served", section="fire")
    send(visitor, events_of(story | {"items": story["items"][0]["also"]}, 1))
    assert counted(server, "served") == [(None, 11, 6)]


def test_a_long_lists_id_is_accepted_and_only_its_short_part_is_stored(server, visitor):
    page = visitor.using(token_for(server, "dee")).read("/v1/recommendations", placement="latest", limit=1000)
    send(visitor, events_of(page, 0))
    stored = visitor.read("/v1/readers/me/data")["records"]["events"]
    assert {(each["list_id"], each["verified"]) for each in stored} == {(page["id"].partition("~")[0], True)}
    assert max(len(each["id"]) for each in stored) < 50
    reply = visitor.post("/v1/events", json={"events": events_of(page, 0, list_id="x" * 257)[:1]})
    assert refusal(reply) == (
        422,
        "events[0].list_id: should be a list's `id` as it was served, or have at most 256 characters",
    )


def test_the_guests_of_one_network_cannot_decide_a_test_with_real_lists(server, publishable):
    server.place("tested", strategy="latest", limit=10, experiment=SPRING)
    dice, honest = random.Random(0), []
    for variant in "control", "other":
        page = {"id": f"tested.spring.{variant}.{'0' * 24}", "items": [{"id": each} for each in ARTICLES[:10]]}
        honest += [
            event for n in range(100) for event in events_of(page, dice.choice([0, 1, 2]), reader=f"{variant} {n}")
        ]
    send(server, honest)
    before = server.read("/v1/attribution", placement="tested")["items"][1]
    for number in range(60):
        with Visitor(server.url, address=f"2001:db8:1:{number:x}::1") as visitor:
            visitor.become_guest(publishable)
            if (page := visitor.read("/v1/recommendations", placement="tested"))["variant"] == "other":
                send(visitor, events_of(page, 10))
    after = server.read("/v1/attribution", placement="tested")["items"][1]
    assert after["reads"] > before["reads"] + 100
    assert after["rate"] == pytest.approx(before["rate"], abs=0.02)
    assert after["versus_control"]["p"] > 0.05


def test_one_addresss_guests_are_a_small_share_of_what_the_model_learns_from(server, visitor, publishable):
    page = {"id": "ours", "items": [{"id": each} for each in ARTICLES[:4]]}
    send(server, [event for n in range(120) for event in events_of(page, 1, reader=f"learner {n}")])
    guests = set()
    for _ in range(25):
        guests.add(visitor.become_guest(publishable)["reader"])
        pages = [visitor.read("/v1/recommendations", strategy="latest", limit=4) for _ in range(4)]
        send(visitor, [event for each in pages for event in events_of(each, 1)])
    log = click_log(server)
    theirs = [each.reader in guests for each in log.impressions if any(each.clicked)]
    assert 1 <= sum(theirs) <= 3
    assert sum(theirs[-40:]) <= 2
    assert len({(reader, action.article) for reader, action in log.events if reader in guests}) <= 3


def test_a_reader_counts_in_full_until_a_token_reports_for_them(server, visitor, publishable):
    server.place("trusted", strategy="latest", limit=4)

    def weights():
        (rate,) = server.read("/v1/attribution", placement="trusted")["items"]
        return rate["rate"], sum(each.reader == "keen" for each in click_log(server).impressions)

    for reader, lists, reads in ("idle", 1, 0), ("idler", 1, 0), ("keen", 48, 2):
        pages = [server.read("/v1/recommendations", placement="trusted") for _ in range(lists)]
        send(server, [event for page in pages for event in events_of(page, reads, reader=reader)])
    assert weights() == (96 / 200, 48)

    guest = visitor.become_guest(publishable)
    visitor.report("like", "a0")
    token_for(server, "keen", guest_token=guest["token"])
    rate, lists = weights()
    assert rate == pytest.approx(5 / 18)
    assert lists < 48
