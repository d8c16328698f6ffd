"""A second replica of hybrid, whose lines to profile, popularity and Solr can fail."""

from contextlib import ExitStack

import pytest

from services.common.db.database import Database
from services.common.settings import Settings
from tests.support.news import article, run_of
from tests.support.relay import Relay
from tests.support.server import Server, eventually

SETTINGS = {"matching": "plain"}
STORMS = {
    "ferry": "Storm keeps the island ferry in port",
    "flights": "Storm grounds island flights as gales reach the port",
    "harbour": "Island port counts the cost of storm damage to ferry pier",
}


@pytest.fixture(scope="module")
def lines(server):
    targets = {"profile": server.url, "popularity": server.url, "solr": server.settings["solr_url"]}
    with ExitStack() as running:
        yield {name: running.enter_context(Relay(url)) for name, url in targets.items()}


@pytest.fixture(scope="module")
def second(server, lines, backend):
    stormy = [article(name, title=title) for name, title in STORMS.items()]
    server.add_articles(*run_of("all", 20), *stormy, article("match", 9, categories={"Sports": 1}))
    server.add_posts(STORMS["ferry"])
    server.set_profile("ada", {"Sports": 2, "World": 1})
    server.add_reads("ada", "all-0")
    addresses = {f"{name}_url": line.url for name, line in lines.items()}
    replica = Server(backend.new_folder(), "hybrid", **server.settings | addresses | {"url": server.url}).start()
    yield replica
    replica.stop()
    replica.close()


@pytest.fixture
def replica(second):
    eventually(lambda: not second.read("/v1/recommendations", reader="ada", strategy="personal")["fallback"])
    return second


def test_a_cursor_carries_on_at_another_replica(server, replica):
    seen, cursor = [], ""
    for turn in range(5):
        page = (server, replica)[turn % 2].read("/v1/recommendations", reader="ada", limit=5, cursor=cursor)
        seen, cursor = seen + [item["id"] for item in page["items"]], page["next_cursor"]
    assert cursor is None
    assert sorted(seen) == sorted(server.listed(reader="ada", limit=100))


def test_a_replica_serves_a_placement_and_a_block_by_the_time_that_they_are_acknowledged(server, replica):
    # Replicas share a database only on PostgreSQL. On SQLite each is its own publisher.
    editor = server if server.settings["database_url"] else replica
    editor.place("shared", strategy="latest", limit=1, filters={"section": ["all"]})
    editor.rule("block", "all-0", placement="shared")
    assert replica.listed(placement="shared") == ["all-1"]


@pytest.mark.parametrize("state", ["cut", "frozen"])
def test_without_profile_a_recent_reader_keeps_their_list_and_others_get_the_anonymous_one(replica, lines, state):
    own, anonymous = replica.listed(reader="ada", alpha=0.1), replica.listed(alpha=0.1)
    assert own != anonymous
    with lines["profile"].made(state):
        for reader, expected in ("ada", own), ("unseen", anonymous):
            page = replica.read("/v1/recommendations", reader=reader, alpha=0.1)
            assert (page["fallback"], page["unavailable"]) == (True, ["profile"])
            assert [item["id"] for item in page["items"]] == expected


def test_a_newsletter_waits_for_profile_rather_than_go_out_impersonal(replica, lines):
    with lines["profile"].made("cut"):
        assert replica.post("/v1/digests", json={"edition": "one", "readers": ["ada"]}).status_code == 503


@pytest.mark.parametrize("state", ["cut", "frozen"])
def test_without_popularity_its_last_scores_serve(replica, lines, state):
    with lines["popularity"].made(state):
        eventually(lambda: replica.read("/v1/recommendations")["unavailable"] == ["popularity"])
        assert replica.listed(strategy="popular")[0] == "ferry"


@pytest.mark.parametrize("state", ["cut", "frozen"])
def test_without_solr_personal_and_related_come_from_memory(replica, lines, state):
    personal = replica.listed(reader="ada", strategy="personal")
    with lines["solr"].made(state):
        page = replica.read("/v1/recommendations", reader="ada", strategy="personal")
        assert ([item["id"] for item in page["items"]], page["unavailable"]) == (personal, ["solr"])
        (box,) = replica.read("/v1/boxes", placement="related", article="ferry")["boxes"]
        for page in box, replica.read("/v1/related", article="ferry"):
            assert ({item["id"] for item in page["items"]}, page["unavailable"]) == ({"flights", "harbour"}, ["solr"])
        assert not replica.read("/v1/recommendations", reader="ada")["fallback"]


def test_a_long_list_is_served_though_its_cursor_cannot_be_stored(server):
    server.add_articles(*run_of("long", 130))
    database = Database("hybrid", Settings(data=server.data, database_url=server.settings["database_url"]))

    def rename(old, new):
        with database.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    rename("cursor_blocks", "elsewhere")
    page = server.read("/v1/recommendations", strategy="latest", limit=125)
    rename("elsewhere", "cursor_blocks")
    database.close()
    assert (len(page["items"]), page["next_cursor"], page["unavailable"]) == (125, None, ["database"])
    assert server.read("/v1/recommendations", strategy="latest", limit=125)["next_cursor"]
