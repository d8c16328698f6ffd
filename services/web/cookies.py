"""The site's cookies. All are out of scripts' reach, and Secure exactly when the visit is by HTTPS."""

from typing import Literal
from urllib.parse import quote, unquote

from fastapi import Request, Response

Name = Literal["session", "sample", "visitor", "notice", "theme"]


def read(request: Request, name: Name) -> str:
    return unquote(request.cookies.get(_full(request, name), ""))


def write(request: Request, response: Response, name: Name, value: str, *, seconds: float | None = None) -> None:
    """An empty value deletes it."""
    age = None if seconds is None else int(seconds)
    response.set_cookie(
        _full(request, name), quote(value, safe=""), age if value else 0, httponly=True, secure=is_https(request)
    )


def is_https(request: Request) -> bool:
    # Anyone may send this header, but a false one only locks out its sender.
    return request.headers.get("x-forwarded-proto", request.url.scheme).startswith("https")


def _full(request: Request, name: Name) -> str:
    # Browsers share cookies between ports, and two servers on one machine must not sign each other's readers out.
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"broadsheet_{name}_{port}" if port.isascii() and port.isdigit() else f"broadsheet_{name}"
