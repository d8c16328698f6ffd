"""The OpenAPI document: FastAPI's, with examples, and in the forms that client generators do best with."""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import orjson
from fastapi.openapi.utils import get_openapi

from services.common.auth.access import SECURITY_SCHEMES
from services.common.contracts.topics import SERVICES
from services.common.http.problems import Problem

_REFERENCE = "#/components/schemas/{model}"
_DESCRIPTION = """\
A self-hosted news recommender. Push `articles`, ask for `recommendations`, and report what readers do as `events`.

Send a key or a token as `Authorization: Bearer KEY`; `broadsheet key` prints the admin key. Ids are your own, times \
are ISO 8601, and errors are `application/problem+json`. `?wait=true` replies once a write shows in every read.
"""


def openapi(own_routes: Sequence[Any]) -> dict[str, Any]:
    """The whole API, whichever services run here, so that any replica can describe it."""
    routers = [router for name in SERVICES for router in import_module(f"services.{name}.app").ROUTERS]
    document = get_openapi(
        title="Broadsheet",
        version=version("broadsheet"),
        description=_DESCRIPTION,
        routes=[*(route for router in routers for route in router.routes), *own_routes],
    )
    schemas, problem = document["components"]["schemas"], Problem.model_json_schema(ref_template=_REFERENCE)
    schemas.update(problem.pop("$defs"), Problem=problem)
    document["components"]["securitySchemes"] = SECURITY_SCHEMES
    for name, examples in orjson.loads(files(__name__).joinpath("examples.json").read_bytes()).items():
        schemas[name]["examples"] = examples
    for path in document["paths"].values():
        for operation in path.values():
            _simplify(operation)
    # `Page[Feed]` would become a class named `Page_Feed_`.
    renamed: dict[str, Any] = orjson.loads(re.sub(rb"\bPage[_[]([A-Za-z]+)[]_]", rb"\1Page", orjson.dumps(document)))
    return renamed


def _simplify(operation: dict[str, Any]) -> None:
    operation["summary"] = operation["summary"].capitalize()
    # What is optional is left out, and never sent as a null.
    for holder in (*operation.get("parameters", ()), *operation.get("requestBody", {}).get("content", {}).values()):
        schema = holder["schema"]
        if len(choices := [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]) == 1:
            del schema["anyOf"]
            holder["schema"] = choices[0] if "$ref" in choices[0] else schema | choices[0]
