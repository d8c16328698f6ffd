"""Reads a JSON request body within limits, since a parsed value takes about 25 times the memory of its text."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from services.common.contracts.fields import MAX_JSON_DEPTH, MAX_JSON_VALUES
from services.common.errors import InvalidError, TooLargeError, UnreadableError
from services.common.http.problems import MAX_FAULTS
from services.common.http.unknown_names import refuse_unknown_fields

_CHUNK = 2**18
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_MOST_ERRORS_LISTED = 50_000


class JsonRequest(Request):
    """Gives FastAPI the body as its model, which FastAPI then has no need to validate."""

    def __init__(self, request: Request, model: type[BaseModel] | None) -> None:
        super().__init__(request.scope, request.receive)
        self._model = model

    async def json(self) -> Any:
        return read_body(await self.body(), self._model)


def read_body(body: bytes, model: type[BaseModel] | None) -> Any:
    refuse_too_many_values(body)
    try:
        parsed = json.loads(body.decode("utf-8-sig", "surrogatepass"))
        refuse_unknown_fields(parsed, model)
        return _validated(parsed, model) if model and isinstance(parsed, dict) else parsed
    except (RecursionError, RequestValidationError):
        # The parser gives up early on a deep body, and no model takes one, so a good body need not be measured.
        _refuse_too_deep(body)
        raise


def refuse_too_many_values(document: bytes) -> None:
    """Counts without parsing. Punctuation inside strings is told apart only if the count is too high with it."""
    if len(document) <= MAX_JSON_VALUES or _separators(document) <= MAX_JSON_VALUES:
        return
    # A name and its value take four quotes at most.
    has_too_many_strings = document.count(b'"') - document.count(b'\\"') > 4 * MAX_JSON_VALUES
    totals = accumulate(map(_separators, _outside_strings(document)))
    if has_too_many_strings or any(total > MAX_JSON_VALUES for total in totals):
        raise TooLargeError(f"The JSON has more than {MAX_JSON_VALUES:,} values: send smaller batches.")


def _refuse_too_deep(body: bytes) -> None:
    brackets = (bracket for text in _outside_strings(body) for bracket in text.translate(None, _NOT_BRACKETS))
    if any(depth > MAX_JSON_DEPTH for depth in accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)):
        raise UnreadableError(f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep.")


def _separators(text: bytes) -> int:
    """Each value but the outermost follows one of these."""
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def _outside_strings(document: bytes) -> Iterator[bytes]:
    unescaped, in_string = document.replace(b"\\\\", b"").replace(b'\\"', b""), 0
    for start in range(0, len(unescaped), _CHUNK):
        parts = unescaped[start : start + _CHUNK].split(b'"')
        yield b"".join(parts[in_string::2])
        in_string = (in_string + len(parts) - 1) % 2


def _validated(parsed: dict[str, Any], model: type[BaseModel]) -> BaseModel:
    try:
        return model.model_validate(parsed)
    except ValidationError as error:
        # Listing an error takes about a kilobyte, and each value of a large body may have one.
        if (count := error.error_count()) > _MOST_ERRORS_LISTED:
            raise InvalidError(f"The body has {count:,} faults; send one of its items alone to see them.") from None
        errors = error.errors(include_url=False)[:MAX_FAULTS]
        raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in errors]) from None
