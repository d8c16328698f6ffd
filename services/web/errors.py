"""Turns an error into a page, or into a sentence that the page's script shows beside the form."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from services.common.errors import BroadsheetError
from services.common.http.problems import describe, problem
from services.web import cookies
from services.web.api_client import link, optional
from services.web.page_context import PageContext

_HEADLINES = {
    403: "That is not open to you",
    404: "There is no such page",
    429: "Not so fast",
    500: "Something broke",
    503: "The presses have stopped",
}
_CAUSES = {404: "The address may be mistyped, or the page may have gone.", 413: "That is too large to upload."}


def reply_with_pages(app: FastAPI) -> None:
    app.exception_handler(BroadsheetError)(_known_error)
    app.exception_handler(RequestValidationError)(_invalid_address)
    app.exception_handler(HTTPException)(_http)
    app.exception_handler(Exception)(_unexpected)


async def _known_error(request: Request, error: BroadsheetError) -> Response:
    if error.status != 401:
        return await _answer(request, error.status, str(error))
    context = await _context(request)
    wanted = (
        context.field("back") if request.method == "POST" else f"{request.url.path}?{request.url.query}".rstrip("?")
    )
    response = context.redirect(link("/sign-in", next=None if wanted == "/" else wanted))
    if context.wants_json:
        # The page's script must not take this for the redirect that follows a success.
        response.status_code = 401
    cookies.write(request, response, "sample", "")
    return response


async def _invalid_address(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    return await _answer(request, 422, str(describe({**first, "loc": first["loc"][1:]})))


async def _http(request: Request, error: HTTPException) -> Response:
    return await _answer(request, error.status_code, _CAUSES.get(error.status_code, error.detail))


async def _unexpected(request: Request, _: Exception) -> Response:
    return await _answer(request, 500, "The site hit a bug; the server's log has the details.")


async def _answer(request: Request, status: int, cause: str) -> Response:
    context = await _context(request)
    cause = cause[:1].upper() + cause[1:] + ("" if cause.endswith(".") else ".")
    if context.wants_json:
        return problem(status, cause)
    headline = _HEADLINES.get(status, "That did not work")
    return context.render("error.html", status, headline=headline, cause=cause, is_temporary=status in (429, 503))


async def _context(request: Request) -> PageContext:
    context: PageContext | None = getattr(request.state, "context", None)
    if context is None:
        context = PageContext(request)
        if request.method == "GET":
            await optional(context.load(), None)
    return context
