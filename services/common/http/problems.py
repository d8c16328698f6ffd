"""Every error reply is `application/problem+json` (RFC 9457), naming the field and the fix."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from services.common.contracts.fields import MAX_BODY_BYTES, MAX_BROWSER_BODY_BYTES
from services.common.contracts.patterns import message_of
from services.common.errors import BroadsheetError, InvalidError, TooManyError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
TOO_LARGE = (
    f"The body is too large: send smaller batches, {MAX_BODY_BYTES >> 20} MiB at the very most, "
    f"or {MAX_BROWSER_BODY_BYTES >> 20} MiB from a reader's browser."
)
MAX_FAULTS = 20
_DEFAULT_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


class Fault(BaseModel):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] = []


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for status, meaning in {"4XX": "The request is at fault.", "503": "Something is down; try again."}.items()
}


def problem(
    status: int, detail: str, *, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
) -> Response:
    # The detail may quote the caller's own broken text.
    detail = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(faults))
    return Response(body.model_dump_json(), status, headers or _DEFAULT_HEADERS.get(status), MEDIA_TYPE)


def reply_with_problems(app: FastAPI) -> None:
    app.exception_handler(BroadsheetError)(_broadsheet_error)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(_http)
    app.exception_handler(OperationalError)(_database)
    app.exception_handler(PoolTimeoutError)(_database)
    app.exception_handler(Exception)(_unexpected)


def describe(error: Mapping[str, Any]) -> Fault:
    """One of pydantic's errors in plain words, as in `articles[2].title: Field required`."""
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    return Fault(field=field, message=message_of(error))


async def _broadsheet_error(_: Request, error: BroadsheetError) -> Response:
    if isinstance(error, InvalidError) and error.field:
        return _invalid([Fault(field=error.field, message=str(error))])
    headers = {"Retry-After": str(error.wait)} if isinstance(error, TooManyError) else None
    return problem(error.status, str(error), headers=headers)


async def _invalid_request(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return problem(400, f"The body is not valid JSON: {first['ctx']['error']} at character {first['loc'][1]}.")
    if isinstance(error.body, bytes):
        return problem(415, "Send the body as JSON, with the header `Content-Type: application/json`.")
    # A location starts with "body" or "query", which is noise unless it is all there is.
    errors = error.errors()[:MAX_FAULTS]
    return _invalid([describe({**each, "loc": each["loc"][1:] or each["loc"]}) for each in errors])


def _invalid(faults: Sequence[Fault]) -> Response:
    return problem(422, "; ".join(map(str, faults[:3])), faults=faults)


async def _http(request: Request, error: HTTPException) -> Response:
    details = {
        400: "The body is not readable JSON: it must be UTF-8, and have no number of thousands of digits.",
        404: f"There is no route {request.url.path}; /docs lists them.",
        405: f"{request.url.path} does not take {request.method}; /docs lists what it does take.",
        413: TOO_LARGE,
    }
    return problem(error.status_code, details.get(error.status_code, error.detail), headers=error.headers)


async def _database(_: Request, error: Exception) -> Response:
    log.warning("The database failed: %s", getattr(error, "orig", error))
    return problem(503, "The database is unreachable, busy or full; it is safe to try again.")


async def _unexpected(_: Request, __: Exception) -> Response:
    return problem(500, "Broadsheet hit a bug; the server's log has the details.")
