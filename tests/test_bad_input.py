"""Bad input gets a 4xx that names the cause, on every service."""

import pytest

from services.common.contracts.fields import MAX_BODY_BYTES

JSON = {"Content-Type": "application/json"}
PROFILE = "/v1/readers/r/profile"
BATCHES = {"/v1/articles": "articles", "/v1/posts": "posts", "/v1/events": "events", "/v1/classify": "texts"}


def refusal(reply):
    assert reply.headers["content-type"] == "application/problem+json"
    return reply.status_code, reply.json()["detail"]


@pytest.mark.parametrize(("path", "name"), BATCHES.items())
def test_broken_bodies(server, path, name):
    def send(content, headers=JSON):
        return refusal(server.post(path, content=content, headers=headers))

    assert send('{"a": ') == (400, "The body is not valid JSON: Expecting value at character 6.")
    assert send(b'{"a": "\xff"}')[0] == send("[" * 100_000)[0] == 400
    for empty in ("{}", f'{{"{name}": []}}'):
        status, detail = send(empty)
        assert (status, detail.partition(": ")[0]) == (422, name)
    assert send("a=b", {"Content-Type": "application/x-www-form-urlencoded"})[0] == 415


def test_a_body_past_the_limit(server):
    assert refusal(server.post("/v1/posts", content=b" " * (MAX_BODY_BYTES + 1), headers=JSON))[0] == 413


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ("alpha=1.5", "alpha: Input should be less than or equal to 1"),
        ("alpha=-0.1", "alpha: Input should be greater than or equal to 0"),
        ("alpha=NaN", "alpha: Input should be a finite number"),
        ("limit=0", "limit: Input should be greater than or equal to 1"),
        (
            "strategy=best",
            "strategy: Input should be 'learned', 'tree', 'hybrid', 'personal', 'popular', 'latest' or 'related'",
        ),
        ("cursor=é", "cursor: should be a `next_cursor` from an earlier reply"),
        ("reader=%00", "reader: should be printable text"),
    ],
)
def test_bad_list_parameters(server, query, detail):
    assert refusal(server.get(f"/v1/recommendations?{query}")) == (422, detail)


@pytest.mark.parametrize(
    ("weights", "detail"),
    [
        ('{"Sports": NaN}', "categories.Sports: Input should be a finite number"),
        ('{"Sports": -1}', "categories.Sports: Input should be greater than or equal to 0"),
        ('{"Sports": 0}', "categories: give at least one category a weight above 0"),
        ("{}", "categories: give at least one category a weight above 0"),
        ('{"Sprots": 1}', 'categories: unknown category "Sprots"; choose from '),
        ('{"\\ud800": 1}', "categories."),
    ],
)
def test_bad_profiles(server, weights, detail):
    status, message = refusal(server.put(PROFILE, content=f'{{"categories": {weights}}}', headers=JSON))
    assert (status, message[: len(detail)]) == (422, detail)
    assert server.get(PROFILE).status_code == 404


def test_unknown_routes_and_methods(server):
    assert refusal(server.get("/v1/nothing")) == (404, "There is no route /v1/nothing; /docs lists them.")
    assert refusal(server.delete("/v1/events"))[0] == 405
