"""The OpenAPI document, and the reference that must agree with it."""

import re
from pathlib import Path

import jsonschema_rs
import pytest
from fastapi import FastAPI

from services.server.openapi import openapi
from services.server.system_routes import SystemRoutes

REFERENCE = Path(__file__).parents[2] / "docs/api.md"


@pytest.fixture(scope="module")
def document():
    return openapi(SystemRoutes([FastAPI()]).routes().routes)


@pytest.fixture(scope="module")
def operations(document):
    return {f"{method.upper()} {path}": each for path, its in document["paths"].items() for method, each in its.items()}


def row_for(route, operation):
    callers = ", ".join(scope for each in operation["security"] for scope in each["key"]) or "anyone"
    return f"| `{route}` | `{operation['operationId']}` | {callers} |"


def test_the_reference_has_every_route_with_its_operation_id_and_scopes(operations):
    """Generated clients are named after operation ids, so renaming a route's function must fail here."""
    listed = re.findall(r"^\| `[A-Z]+ /[^|]*\|[^|]*\|[^|]*\|", REFERENCE.read_text(), re.MULTILINE)
    wanted = [row_for(*each) for each in operations.items()]
    assert not set(wanted) - set(listed), "add these to docs/api.md"
    assert sorted(listed) == sorted(wanted)


def test_operations_are_described_and_their_ids_and_schemas_have_plain_names(document, operations):
    assert [route for route, each in operations.items() if not each.get("description")] == []
    assert len({each["operationId"] for each in operations.values()}) == len(operations)
    # FastAPI spells out the module when two models share a name.
    assert [name for name in document["components"]["schemas"] if not name.isalnum()] == []


def test_every_json_body_has_an_example(document, operations):
    bodies = [
        each["requestBody"]["content"].get("application/json") for each in operations.values() if "requestBody" in each
    ]
    names = {body["schema"]["$ref"].rpartition("/")[2] for body in bodies if body}
    assert {name for name in names if "examples" not in document["components"]["schemas"][name]} == set()


def test_every_example_fits_its_schema_and_has_only_its_fields(document):
    examples = [
        (name, each) for name, it in document["components"]["schemas"].items() for each in it.get("examples", ())
    ]
    assert examples
    for name, example in examples:
        jsonschema_rs.validate({"$ref": f"#/components/schemas/{name}", "components": document["components"]}, example)
        assert example.keys() <= document["components"]["schemas"][name]["properties"].keys(), name
