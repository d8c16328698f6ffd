"""The site's cookies. All are HttpOnly, and they are Secure exactly when the request came by HTTPS."""

from typing import Literal
from urllib.parse import quote, unquote

from fastapi import Request, Response

CookieName = Literal["session", "sample", "visitor", "notice", "theme"]


def read(request: Request, name: CookieName) -> str:
    return unquote(request.cookies.get(_full_name(request, name), ""))


def write(request: Request, response: Response, name: CookieName, value: str, *, seconds: float | None = None) -> None:
    """An empty value deletes it."""
    age = None if seconds is None else int(seconds)
    response.set_cookie(
        _full_name(request, name), quote(value, safe=""), age if value else 0, httponly=True, secure=is_https(request)
    )


def is_https(request: Request) -> bool:
    # Anyone may send this header, but a false one only locks out its sender.
    return request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")


def _full_name(request: Request, name: CookieName) -> str:
    # Browsers share cookies between ports, and two servers on one machine must not sign each other's readers out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"broadsheet_{name}_{port}" if port.isascii() and port.isdigit() else f"broadsheet_{name}"
