"""Bad input gets a 4xx that names the cause, on every service."""

import json
import subprocess
import sys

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
            "strategy: Input should be 'learned', 'tree', 'hybrid', 'personal', 'popular', 'most-read', 'latest' "
            "or 'related'",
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


def objects_in(schema, schemas, at=()):
    """The location of each object in a body that has named fields."""
    schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if "properties" in schema:
        yield at
    inner = [
        *schema.get("properties", {}).items(),
        (0, schema.get("items")),
        ("key", schema.get("additionalProperties")),
    ]
    for step, each in inner:
        if isinstance(each, dict):
            yield from objects_in(each, schemas, (*at, step))
    for each in schema.get("anyOf", ()):
        yield from objects_in(each, schemas, at)


def test_every_route_refuses_an_unknown_parameter_and_an_unknown_field_at_any_depth(server):
    document = server.read("/openapi.json")
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            address = path.replace("{", "").replace("}", "")
            declared = {each["name"]: "" for each in operation.get("parameters", ()) if each["in"] == "query"}
            reply = server.request(method, address, params=declared | {"zzz": 1})
            assert (reply.status_code, [fault["field"] for fault in reply.json()["errors"]]) == (422, ["zzz"]), (
                method,
                path,
            )
            content = operation.get("requestBody", {}).get("content", {})
            if method == "get" or "*/*" in content:
                continue
            schema = content["application/json"]["schema"] if content else {"properties": {}}
            for location in objects_in(schema, document["components"]["schemas"]):
                body = {"zzz": 1}
                for step in reversed(location):
                    body = [body] if step == 0 else {step: body}
                status, detail = refusal(server.request(method, address, json=body))
                assert (status, "zzz: unknown field" in detail) == (422, True), (method, path, location)


def test_an_unknown_field_is_named_with_the_nearest_and_nothing_is_stored(server):
    article = {"id": "held", "title": "Held", "url": "https://news.example/held", "embargoUntil": "2999-01-01"}
    assert refusal(server.post("/v1/articles", json={"articles": [article]})) == (
        422,
        "articles[0].embargoUntil: unknown field; did you mean `embargo_until`?",
    )
    assert server.get("/v1/articles/held").status_code == 404


@pytest.mark.parametrize(
    ("route", "name", "ours"), [("articles", "paywalled", "restricted"), ("events", "created_at", "at")]
)
def test_the_nearest_field_may_be_nearest_in_meaning(server, route, name, ours):
    assert refusal(server.post(f"/v1/{route}", json={route: [{name: 1}]})) == (
        422,
        f"{route}[0].{name}: unknown field; did you mean `{ours}`?",
    )


def test_a_number_of_thousands_of_digits_is_refused_in_json_and_in_toml(server, tmp_path):
    assert refusal(server.post("/v1/events", content="9" * 5000, headers=JSON)) == (
        400,
        "The body is not readable JSON: it must be UTF-8, and have no number of thousands of digits.",
    )
    (file := tmp_path / "long.toml").write_text("a = " + "9" * 5000)
    assert server.cli("categories", "load", file).stderr.startswith(f"{file}: ")


@pytest.mark.parametrize(
    ("address", "detail"),
    [
        ("recommendations?limt=3", "limt: unknown parameter; did you mean `limit`?"),
        ("recommendations?author=Ann", "author: unknown parameter; the nearest is `"),
        ("trending?source=a.example", "source: unknown parameter; the nearest is `"),
        ("related?article=a&source=a.example", "source: unknown parameter; the nearest is `"),
    ],
)
def test_a_filter_that_a_route_lacks_is_not_ignored(server, address, detail):
    status, message = refusal(server.get(f"/v1/{address}"))
    assert (status, message[: len(detail)]) == (422, detail)


def test_parameters_that_defeat_caches_are_allowed(server):
    for address in ("recommendations?_=1&%6Cimit=2&", "trending?_t=2", "embed/broadsheet-list.js?ver=6.4"):
        assert server.get(f"/v1/{address}").status_code == 200


def test_a_reply_may_be_sent_back_whole_but_its_read_only_fields_not_alone(server):
    server.add_articles({"id": "copied"})
    server.write("/v1/articles", {"articles": [server.read("/v1/articles/copied") | {"title": "Edited"}]})
    assert server.read("/v1/articles/copied")["title"] == "Edited"
    server.set_profile("copier", {"Sports": 1})
    path = "/v1/readers/copier/profile"
    assert server.put(path, json=server.read(path)).json()["categories"] == {"Sports": 100}
    assert refusal(server.put(path, json={"categories": {"Arts": 1}, "mutes": []}))[1].startswith("mutes: unknown")


def test_the_limits_on_json_count_values_and_not_the_punctuation_in_text(server):
    many = '{"events": [' + "{}," * 10_000_000 + "{}]}"
    assert refusal(server.post("/v1/events", content=many, headers=JSON)) == (
        413,
        "The JSON has more than 500,000 values: send smaller batches.",
    )
    deep = '{"events": ' + "[" * 40 + "]" * 40 + "}"
    assert refusal(server.post("/v1/events", content=deep, headers=JSON)) == (
        400,
        "The JSON is nested more than 32 levels deep.",
    )
    posts = [{"id": f"commas {n}", "text": '\\",[{' * 5000 + "\\"} for n in range(40)]
    assert server.post("/v1/posts", json={"posts": posts}).json()["accepted"] == 40


CAPPED = """
import resource, psutil
from services.classifier.categories.taxonomy import parse_taxonomy
from services.common.http.json_bodies import read_body
from services.ingest.articles.models import ArticlesIn
def articles(text):
    read_body(b'{"articles": [' + text + b"0]}", ArticlesIn)
process = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (process.memory_info().vms + 300 * 2**20, -1))
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + 20, -1))
for each in %s:
    try:
        eval(each)
    except Exception as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_large_and_deep_documents_are_refused_within_a_cap_on_memory_and_time():
    too_many = "The JSON has more than 500,000 values: send smaller batches."
    too_deep = "this is nested more than 32 levels deep"
    cases = {
        "articles(b'{},' * 10_000_000)": too_many,
        "articles(b'\"\",' * 10_000_000)": too_many,
        "articles(b'[' * 30_000_000)": too_many,
        "articles(b'[' * 400_000)": "The JSON is nested more than 32 levels deep.",
        "articles((b'{\"tags\": [' + b'0,' * 45 + b'0]},') * 9_999)": (
            "The body has 479,953 faults; send one of its items alone to see them."
        ),
        "parse_taxonomy('[A]\\ntopics = ' + '[' * 100_000)": too_deep,
        "parse_taxonomy('[A]\\ntopics = ' + '[\\n' * 100_000)": too_deep,
        "parse_taxonomy('a = ' + '{a = ' * 100_000)": too_deep,
        "parse_taxonomy('a.' * 100_000 + 'a = 1')": too_deep,
    }
    run = subprocess.run([sys.executable, "-c", CAPPED % json.dumps(list(cases))], capture_output=True, text=True)
    assert run.stdout.splitlines() == list(cases.values()), run.stderr
