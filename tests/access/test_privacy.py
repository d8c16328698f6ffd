"""Export, erasure, expiry and requests that record nothing, across the services."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from more_itertools import chunked

from tests.support.callers import BEHIND_A_PROXY, session_for, token_for
from tests.support.server import eventually

# Guests idle out after about four seconds.
SETTINGS = BEHIND_A_PROXY | {"guest_idle_days": 0.00005, "sign_up": "open"}


@pytest.fixture(scope="module", autouse=True)
def study(server):
    server.add_articles(*({"id": name, "categories": {"Sports": 1}} for name in "abc"))
    server.write("/v1/studies", {"id": "trial", "name": "Trial", "depth": 2})


def leave_traces(server, reader):
    server.set_profile(reader, {"Sports": 1})
    server.add_reads(reader, "a")
    server.write(f"/v1/readers/{reader}/ratings", {"ratings": [{"article": "c", "rating": 2}]})
    server.write("/v1/studies/trial/participants", {"readers": [reader]})
    server.write("/v1/studies/trial/pool", reader=reader)
    server.write("/v1/digests", {"edition": "morning", "readers": [reader]})
    listed = server.read("/v1/recommendations", reader=reader, placement="latest")["id"]
    view = {"id": "view", "reader": reader, "article": "b", "type": "shown", "list_id": listed}
    server.write("/v1/events", {"events": [view]})


def filled(server, reader):
    return {table for table, rows in server.read(f"/v1/readers/{reader}/data")["records"].items() if rows}


def test_an_export_has_every_services_rows_and_no_secret(server, visitor):
    session = session_for(server, "ada")
    reader = session["account"]["reader"]
    leave_traces(server, reader)
    export = visitor.using(session["token"]).read("/v1/readers/me/data")
    assert all(export["records"].values())
    assert set(export["records"]) >= {"accounts", "events", "ratings", "digests", "study_participants", "study_rows"}
    assert export["profile"]["typed"] == {"Sports": 100}
    assert export["articles"]["a"] == {"title": "Article a", "url": "https://news.example/a"}
    assert all(event["at"].endswith("Z") for event in export["records"]["events"])
    assert "argon2" not in json.dumps(export)
    assert json.loads(server.cli("readers", "export", reader).stdout)["records"] == export["records"]


def test_erasure_leaves_no_row_no_token_and_no_byte_on_disk(server, visitor):
    def files_naming(reader):
        return [file.name for file in server.data.glob("*.sqlite*") if reader.encode() in file.read_bytes()]

    for reader in ("forget-me-please", "bystander"):
        leave_traces(server, reader)
    before, feed = filled(server, "bystander"), server.write("/v1/readers/forget-me-please/feed-token")["token"]
    assert visitor.get("/v1/atom", params={"token": feed}).status_code == 200
    assert files_naming("forget-me-please") or server.settings["database_url"]

    assert visitor.using(token_for(server, "forget-me-please")).delete("/v1/readers/me/data").status_code == 204
    assert files_naming("forget-me-please") == []
    assert filled(server, "forget-me-please") == set()
    assert filled(server, "bystander") == before
    assert visitor.get("/v1/recommendations").status_code == 401
    del visitor.headers["Authorization"]
    assert visitor.get("/v1/atom", params={"token": feed}).status_code == 401
    afresh = visitor.using(token_for(server, "forget-me-please")).recommend(strategy="latest")
    assert {item["id"] for item in afresh} == {"a", "b", "c"}


@pytest.mark.embedded
def test_erasure_leaves_no_byte_of_any_among_hundreds_of_readers(server):
    """Rows that arrive in no order make SQLite move cells between pages, which leaves stale copies of them."""
    dice = random.Random(0)
    crowd = [f"crowd-{dice.getrandbits(64):016x}" for _ in range(300)]
    for visit in range(12):
        dice.shuffle(crowd)
        events = [{"id": str(visit), "reader": each, "article": f"old {visit}", "type": "read"} for each in crowd]
        server.write("/v1/events", {"events": events})
    for edition in "123":
        dice.shuffle(crowd)
        server.write("/v1/digests", {"edition": edition, "readers": crowd})

    def on_disk():
        return set(re.findall(r"crowd-\w{16}", "".join(each.read_text("latin-1") for each in files)))

    files = [server.data / f"{service}.sqlite{wal}" for service in ("profile", "hybrid") for wal in ("", "-wal")]
    with ThreadPoolExecutor(25) as pool:
        for erased in chunked(crowd, 100):
            assert on_disk() >= set(erased)
            assert all(pool.map(lambda each: server.delete(f"/v1/readers/{each}/data").is_success, erased))
            assert on_disk() & set(erased) == set()


def test_only_a_feed_token_is_taken_from_an_address(server, visitor):
    for credential in (server.key, token_for(server, "bo")):
        assert visitor.get("/v1/atom", params={"token": credential, "reader": "bo"}).status_code == 401


def test_lists_and_private_requests_record_nothing(server, visitor, publishable):
    assert visitor.using(publishable).write("/v1/guests", private=True)["reader"] is None
    assert visitor.using(token_for(server, "shy")).recommend(private=True)
    assert visitor.recommend()
    events = {"events": [{"id": "1", "article": "a", "type": "read"}]}
    assert visitor.write("/v1/events", events, private=True)["accepted"] == 0
    assert server.read("/v1/readers/shy/data")["profile"] is None
    assert filled(server, "shy") == set()


def test_an_idle_guest_is_erased_everywhere_and_one_who_signed_up_is_not(server, visitor, publishable):
    joiner = visitor.become_guest(publishable)
    server.write("/v1/studies/trial/participants", {"readers": [joiner["reader"]]})
    visitor.report("read", "b")
    account = {"username": "joiner", "password": "long enough", "guest_token": joiner["token"]}
    member = visitor.write("/v1/accounts", account)["account"]["reader"]
    idler = visitor.become_guest(publishable)["reader"]
    server.write("/v1/studies/trial/participants", {"readers": [idler]})
    assert visitor.report("read", "a")["accepted"] == 1
    eventually(lambda: not filled(server, idler))
    assert filled(server, member) == {"accounts", "events", "traces", "study_participants"}
    assert len(visitor.recommend(strategy="latest")) == 3
