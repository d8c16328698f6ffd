"""Two people edit one thing, and the one with the stale copy is refused."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.callers import PASSWORD
from tests.support.publisher import Publisher

SETTINGS = {"cors_origins": "https://desk.example"}
CREATE_ONLY = {"If-None-Match": "*"}


@pytest.fixture(scope="module")
def feed(server):
    with Publisher() as site:
        yield server.write("/v1/feeds", {"url": site.serve("/feed", status=500)})["id"]


@pytest.fixture(scope="module", autouse=True)
def things(server):
    server.add_articles(*({"id": f"a{n}", "categories": {"World": 1}} for n in range(3)))
    server.place("box")
    server.write("/v1/sources", {"id": "sky", "kind": "bluesky", "paused": True})
    server.write("/v1/studies", {"id": "trial", "name": "Trial", "depth": 1})


@pytest.mark.parametrize(
    ("method", "path", "theirs", "ours", "change"),
    [
        ("PUT", "placements/box", {"limit": 3}, {"title": "Ours"}, "its limit is now “3”"),
        ("PUT", "placements/latest", {"title": "New", "strategy": "latest"}, {}, "its title is now “New”"),
        ("PATCH", "feeds/{feed}", {"folder": "Coast"}, {"folder": None}, "its folder is now “Coast”"),
        ("PATCH", "sources/sky", {"languages": ["en"]}, {"languages": ["de"]}, "there is a change to its languages"),
        ("PATCH", "studies/trial", {"open": False}, {"open": True}, "open is now off"),
        (
            "PUT",
            "categories/corrections/a0",
            {"categories": {"Arts": 1}},
            {"categories": {"Crime": 1}},
            "its correction is now “Arts 100%”",
        ),
    ],
)
def test_a_stale_write_is_refused_with_what_changed(server, feed, method, path, theirs, ours, change):
    path = "/v1/" + path.format(feed=feed)
    read_at = path.replace("corrections", "articles")
    stale = {"If-Match": server.get(read_at).headers["ETag"]}
    saved = server.request(method, path, json=theirs, headers=stale)
    for refused in server.request(method, path, json=ours, headers=stale), server.delete(path, headers=stale):
        assert refused.status_code == 412
        assert f"since you loaded it: {change}. Nothing was saved" in refused.json()["detail"]
    assert f'"{server.read(read_at)["version"]}"' == saved.headers["ETag"]
    assert server.request(method, path, json=ours, headers={"If-Match": "W/" + saved.headers["ETag"]}).is_success
    assert server.request(method, path, json=theirs).is_success


def test_a_stale_role_is_refused(server):
    stale = {"If-Match": server.put("/v1/accounts/ann", json={"password": PASSWORD}).headers["ETag"]}
    server.write("/v1/accounts/ann", {"role": "editor"}, method="PATCH")
    assert server.patch("/v1/accounts/ann", json={"role": "reader"}, headers=stale).status_code == 412
    assert server.read("/v1/accounts", q="ann")["items"][0]["role"] == "editor"


def test_a_poll_does_not_make_a_feeds_form_stale(server, feed):
    before = server.read(f"/v1/feeds/{feed}")
    after = server.write(f"/v1/feeds/{feed}/poll")
    assert (after["failures"] > before["failures"], after["version"]) == (True, before["version"])


def test_of_writers_with_the_same_version_exactly_one_wins(server):
    seen = {"If-Match": server.place("raced")["version"]}
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: server.put("/v1/placements/raced", json={"title": str(n)}, headers=seen), range(8))
    assert sorted(reply.status_code for reply in replies) == [200] + 7 * [412]


def test_a_deleted_placement_is_not_brought_back_by_a_stale_write(server):
    seen = {"If-Match": server.place("gone")["version"]}
    server.write("/v1/placements/gone", method="DELETE")
    assert server.put("/v1/placements/gone", json={}, headers=seen).status_code == 412
    assert server.get("/v1/placements/gone").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "placements/fresh", {}),
        ("POST", "rules", {"action": "bury", "target": "a1"}),
        ("PUT", "categories/corrections/a1", {"categories": {"Arts": 1}}),
    ],
)
def test_create_only(server, method, path, body):
    statuses = [server.request(method, f"/v1/{path}", json=body, headers=CREATE_ONLY).status_code for _ in range(2)]
    assert statuses == [200, 412]


def test_a_rule_is_replaced_or_ended_only_at_its_version(server):
    pin = {"action": "pin", "target": "a2", "placement": "box"}
    first = server.write("/v1/rules", pin)
    assert server.read("/v1/rules")["items"][0]["version"] == first["version"]
    seen = {"If-Match": first["version"]}
    assert server.post("/v1/rules", json=pin | {"note": "Legal"}, headers=seen).is_success
    assert server.post("/v1/rules", json=pin, headers=seen).status_code == 412
    assert server.delete(f"/v1/rules/{first['id']}", headers=seen).status_code == 412
    assert server.read("/v1/rules")["items"][0]["note"] == "Legal"


def test_pages_on_other_sites_may_use_versions(server):
    origin = {"Origin": SETTINGS["cors_origins"]}
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "if-match,if-none-match"}
    assert server.options("/v1/placements/box", headers=origin | asking).status_code == 200
    assert "ETag" in server.get("/v1/placements/box", headers=origin).headers["Access-Control-Expose-Headers"]


def test_a_stale_taxonomy_is_refused(server):
    seen = {"If-Match": server.get("/v1/categories").headers["ETag"]}
    taxonomy = server.read("/v1/categories", details=True)
    taxonomy["items"][0]["topics"].append("a new topic")
    assert server.put("/v1/categories", json=taxonomy, headers=seen).is_success
    assert server.put("/v1/categories", json=taxonomy, headers=seen).status_code == 412
    assert server.delete("/v1/categories", headers=seen).status_code == 412
