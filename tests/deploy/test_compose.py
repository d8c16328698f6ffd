"""The main job through nginx, on two replicas of each service."""

import json
import time

import pytest

from services.cli.demo import dated
from services.common.contracts.topics import SERVICES
from tests.support.compose import docker
from tests.support.server import Api, eventually


@pytest.fixture(scope="module")
def api(compose):
    for kind, field in {"articles": "published_at", "posts": "created_at"}.items():
        compose.api.write(f"/v1/{kind}", {kind: dated(f"{kind}.jsonl", field)})
    return compose.api


def test_readers_get_their_own_lists_from_either_replica(api):
    lists = {}
    for reader, interest in {"fan": "Sports", "critic": "Entertainment"}.items():
        api.set_profile(reader, {interest: 100})
        lists[reader] = api.recommend(reader=reader, strategy="personal", limit=5)
        assert all(interest in item["categories"] for item in lists[reader])
    assert api.recommend(strategy="popular")[0]["popularity"] > 0

    first = lists["fan"][0]["id"]
    api.add_reads("fan", first)
    again = {tuple(item["id"] for item in api.recommend(reader="fan", alpha=0.3)) for _ in range(20)}
    assert len(again) == 1
    assert first not in again.pop()


def test_the_site_and_the_api_pages_are_served_and_an_invitation_leads_to_the_site(api, compose):
    assert "/v1/status" in api.read("/openapi.json")["paths"]
    link = compose.cli("accounts", "invite", "--role", "admin").stdout.strip()
    assert link.startswith(f"{compose.url}/join?invitation=")
    assert 'type="password"' in api.get(link).text


def test_an_id_reaches_its_service_as_it_was_sent(api):
    api.add_articles({"id": "world/../2026//é?x"})
    assert api.read("/v1/articles/world%2F..%2F2026%2F%2F%C3%A9%3Fx")["id"] == "world/../2026//é?x"


def test_only_nginx_is_published_and_nothing_runs_as_root(compose):
    containers = json.loads(docker("inspect", *compose.containers()))
    published = [each for each in containers if each["HostConfig"]["PortBindings"]]
    assert {each["Config"]["Labels"]["com.docker.compose.service"] for each in published} == {"nginx", "outside"}
    assert all(each["Config"]["User"] not in ("", "0", "root") for each in containers)


def test_internal_routes_are_hidden_and_need_a_key_inside_too(api, compose):
    for path in ("/internal/ingest/changes/articles", "/internal/hybrid/status", "/metrics"):
        assert api.get(path).json()["detail"] == "That route is not public; /docs lists those that are."
    for url in ("http://ingest:8000/internal/ingest/changes/articles", "http://solr:8983/solr/articles/select?q=*:*"):
        curl = compose.run("exec", "-T", "nginx", "curl", "-so", "/dev/null", "-w", "%{http_code}", url)
        assert curl.stdout == "401"
    with Api(compose.url, "guess") as stranger:
        assert stranger.post("/v1/articles", json={}).status_code == 401


def test_a_request_id_is_carried_across_services_and_no_secret_is_logged(api, compose):
    reply = api.get("/v1/recommendations", params={"reader": "private-name"}, headers={"X-Request-Id": "trace-me"})
    assert reply.headers["x-request-id"] == "trace-me"
    for service in ("nginx", "hybrid", "profile"):
        eventually(lambda: "trace-me" in [line.get("request_id") for line in compose.logs(service)])  # noqa: B023
    everything = compose.run("logs").stdout
    passwords = [
        compose.run("exec", "-T", each, "cat", "/run/secrets/password").stdout for each in ("solr", "postgres")
    ]
    assert not [secret for secret in (api.key, "private-name", *passwords) if secret in everything]


def test_a_feed_is_polled_and_a_stream_read_by_one_replica(api, compose):
    feed = api.write("/v1/feeds", {"url": "http://outside:9000/feed"})
    for _ in range(4):
        api.write(f"/v1/feeds/{feed['id']}/poll")
    api.write("/v1/sources", {"id": "sky", "kind": "bluesky", "url": "ws://outside:9000"})
    stream(compose, 20)
    assert compose.outside.read("/") == {"polls": 5, "connections": 1, "listening": 1, "most_listening": 1}


def stream(compose, total):
    compose.outside.write(
        "/posts", {f"k{n}": {"text": "Hello", "createdAt": "2026-01-01T00:00:00Z"} for n in range(total)}
    )
    eventually(lambda: compose.api.read("/v1/sources")["items"][0]["received"] == total)


def test_one_replica_trains_the_model_that_both_use(api):
    answers = {json.dumps(api.write("/v1/classify", {"texts": ["Striker scores twice"]})) for _ in range(12)}
    assert len(answers) == 1
    assert {len(service["workers"]) for service in api.read("/v1/status")["services"]} == {2}


def test_no_request_fails_while_a_replica_of_each_service_stops(api, compose):
    doomed = [compose.containers(service)[0] for service in SERVICES]
    docker("kill", "--signal=TERM", *doomed)
    for _ in range(20):
        assert api.recommend(reader="fan")
        assert api.read("/v1/articles")["items"]
        time.sleep(0.1)
    assert docker("wait", *doomed).split() == ["0"] * len(doomed)
    api.add_articles({"id": "after", "title": "Zeppelin lands on the harbour lighthouse"})
    assert api.read("/v1/search", q="zeppelin")["items"][0]["id"] == "after"
    stream(compose, 30)
    assert compose.outside.read("/")["most_listening"] == 1


def test_a_backup_is_restored_into_the_running_stack(api, compose, tmp_path):
    with (tmp_path / "backup").open("wb") as output:
        compose.cli("backup", "-", stdout=output)
    api.add_articles({"id": "unsaved", "title": "Zeppelin leaves again"})
    with (tmp_path / "backup").open("rb") as source:
        compose.cli("restore", "-", "--replace", stdin=source)
    eventually(api.is_ready, seconds=300)
    api.add_articles({"id": "later", "title": "A second zeppelin"})
    assert {item["id"] for item in api.read("/v1/search", q="zeppelin")["items"]} == {"after", "later"}
