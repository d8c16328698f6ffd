"""Reads a query string into a model. FastAPI's own parsing takes as long as ranking 10,000 articles."""

from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


class QueryOf(Generic[M]):
    def __init__(self, model: type[M]) -> None:
        self._model = model
        schema = model.model_json_schema()
        fields, required = schema["properties"], schema.get("required", ())
        self._repeatable = {name for name, field in fields.items() if field.get("type") == "array"}
        self.openapi = {
            "parameters": [
                {"name": name, "in": "query", "required": name in required, "schema": field}
                | ({"description": field["description"]} if "description" in field else {})
                for name, field in fields.items()
            ]
        }

    def read(self, request: Request) -> M:
        given: dict[str, Any] = {}
        for name, value in parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True):
            if name in self._repeatable:
                given.setdefault(name, []).append(value)
            else:
                given[name] = value
        try:
            return self._model.model_validate(given)
        except ValidationError as error:
            raise RequestValidationError([each | {"loc": ("query", *each["loc"])} for each in error.errors()]) from None
