"""What a newsroom's pages meet: keys, CORS, guests, logins and limits."""

import pytest

from tests.support.callers import BEHIND_A_PROXY, refusal, token_for

SETTINGS = BEHIND_A_PROXY | {
    "cors_origins": "https://WWW.example.com/, https://*.example.org",
    "reader_requests_per_minute": 30,
    "address_requests_per_minute": 60,
    "reader_events_per_minute": 100,
    "guests_per_hour": 20,
}
GOOGLEBOT = "Mozilla/5.0 (Linux; Android 6.0.1) Chrome/120.0 Mobile Safari/537.36 (compatible; Googlebot/2.1)"


@pytest.fixture(scope="module", autouse=True)
def articles(server):
    server.add_articles(*({"id": name, "categories": {"Sports": 1}} for name in ("a", "b", "c", "rigged", "honest")))


def ids(items):
    return {item["id"] for item in items}


def test_a_key_is_shown_once_stored_nowhere_and_revoked_everywhere(server, visitor):
    key = server.cli("keys", "create", "CMS", "--scope", "articles,editorial").stdout.strip()
    paths = ("/v1/articles", "/v1/categories", "/v1/popularity", "/v1/recommendations")
    assert [visitor.using(key).get(path).status_code for path in paths] == [200] * 4
    assert visitor.post("/v1/guests").status_code == 200
    (listed,) = [line for line in server.cli("keys", "list").stdout.splitlines() if "CMS" in line]
    assert listed.endswith("CMS  (articles, editorial)")
    signature = key.rpartition(".")[2].encode()
    assert not [file for file in server.data.parent.rglob("*") if file.is_file() and signature in file.read_bytes()]
    server.cli("keys", "revoke", listed.split()[0])
    assert {refusal(visitor.get(path)) for path in paths} == {(401, "That key was revoked.")}
    assert visitor.post("/v1/guests").status_code == 401


def test_a_publishable_key_cannot_be_given_scopes(server):
    reply = server.post("/v1/keys", json={"name": "pages", "kind": "publishable", "scopes": ["admin"]})
    assert refusal(reply) == (422, "body: anyone can see a publishable key, so it takes no scope but `read`")


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("https://www.example.com", True),
        ("https://sport.example.org", True),
        ("http://www.example.com", False),
        ("https://www.example.com.evil.example", False),
        ("https://wwwxexample.com", False),
        ("https://notexample.org", False),
        ("null", False),
    ],
)
def test_only_listed_origins_can_read_replies_and_refusals(visitor, origin, allowed):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    visitor.headers["Origin"] = origin
    for reply in (visitor.options("/v1/events", headers=asking), visitor.get("/v1/recommendations")):
        assert reply.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
        assert "Access-Control-Allow-Credentials" not in reply.headers


def test_a_token_speaks_for_its_reader_however_another_is_named(server, visitor):
    visitor.using(token_for(server, "auth0|1/2")).report("read", "a")
    for query in ("", "reader=me", "reader=auth0|1/2", "reader=bo&reader=me"):
        assert "a" not in ids(visitor.get(f"/v1/recommendations?strategy=latest&{query}").json()["items"])
    for query in ("reader=bo", "reader=me&reader=bo", "%72eader=bo", "reader="):
        assert visitor.get(f"/v1/recommendations?{query}").status_code == 403
    assert visitor.get("/v1/readers/me/../bo/profile").status_code == 403
    mixed = [{"id": name, "reader": name, "article": "b", "type": "read"} for name in ("me", "bo")]
    assert visitor.post("/v1/events", json={"events": mixed}).status_code == 403
    assert "b" in ids(visitor.recommend(strategy="latest"))


def test_a_guest_works_at_once_and_joins_the_account_at_login(server, visitor, publishable):
    server.add_reads("cy", "a")
    guest = visitor.become_guest(publishable)
    assert server.get(f"/v1/readers/{guest['reader']}/profile").status_code == 404
    visitor.report("read", "b")
    assert ids(visitor.recommend(strategy="latest")) == {"a", "c", "rigged", "honest"}
    login = server.write("/v1/readers/cy/tokens", {"guest_token": guest["token"]})
    assert login["merged"]
    assert ids(visitor.using(login["token"]).recommend(strategy="latest")) == {"c", "rigged", "honest"}
    assert visitor.using(guest["token"]).read("/v1/readers/me/data")["records"]["events"] == []


def test_only_a_guest_can_be_merged_and_a_bad_token_does_not_stop_a_login(server):
    server.add_reads("victim", "a")
    for token in (token_for(server, "victim"), "left over from another server"):
        assert not server.write("/v1/readers/thief/tokens", {"guest_token": token})["merged"]
    assert len(server.read("/v1/readers/victim/data")["records"]["events"]) == 1


def test_a_crawler_gets_lists_but_is_no_guest_and_leaves_no_events(server, visitor, publishable):
    visitor.headers["User-Agent"] = GOOGLEBOT
    assert visitor.become_guest(publishable)["reader"] is None
    assert visitor.recommend()
    assert visitor.using(token_for(server, "cached page")).report("read", "a") == {"accepted": 0, "duplicates": 0}


def test_a_crowd_of_guests_from_one_address_counts_as_three_readers(server, visitor, publishable):
    for _ in range(12):
        visitor.become_guest(publishable)
        events = [{"id": str(n), "article": "rigged", "type": "read"} for n in range(20)]
        assert visitor.post("/v1/events", json={"events": events}).json()["accepted"] == 20
    assert "rigged" not in ids(visitor.recommend(strategy="latest"))
    for reader in ("r1", "r2", "r3", "r4"):
        server.add_reads(reader, "honest")
    popularity = {item["id"]: item["popularity"] for item in server.recommend(strategy="popular")}
    assert popularity["rigged"] < popularity["honest"]


def test_each_rate_is_refused_with_the_time_to_wait(server, visitor, publishable):
    def until_refused(call):
        replies = (call() for _ in range(200))
        allowed, last = next((n, reply) for n, reply in enumerate(replies) if reply.status_code != 200)
        assert last.status_code == 429
        assert last.json()["detail"].endswith(f"try again in {last.headers['Retry-After']} s.")
        return allowed

    assert until_refused(lambda: visitor.using(publishable).post("/v1/guests")) == 20
    assert 60 <= until_refused(lambda: visitor.get("/v1/categories")) < 120
    assert visitor.get("/v1/categories", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 200
    visitor.using(token_for(server, "hasty"))
    assert 30 <= until_refused(lambda: visitor.get("/v1/categories")) < 60
    events = [{"id": str(n), "article": "a", "type": "shown"} for n in range(101)]
    assert until_refused(lambda: visitor.post("/v1/events", json={"events": events[:45]})) == 2
    reply = visitor.post("/v1/events", json={"events": events})
    assert refusal(reply) == (422, "events: a token may send 100 events a minute at most")
    assert all(server.get("/v1/categories").is_success for _ in range(70))


def test_a_browser_may_send_a_mebibyte(server, visitor):
    body, headers = b" " * 2**20 + b"{}", {"Content-Type": "application/json"}
    assert visitor.post("/v1/sessions", content=body, headers=headers).status_code == 413
    visitor.using(token_for(server, "wordy"))
    assert visitor.post("/v1/events", content=iter([body]), headers=headers).status_code == 413
    assert server.post("/v1/events", content=body, headers=headers).status_code == 422
