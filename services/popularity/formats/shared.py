"""What the platforms' formats have in common."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from services.common.http.problems import describe
from services.popularity.models import MAX_LINK, MAX_LINKS, MAX_TEXT, Post

JsonObject = dict[str, Any]

# What reading JSON of an unexpected shape raises. pydantic's errors are ValueErrors.
MALFORMED = (ValueError, KeyError, IndexError, TypeError, AttributeError, RecursionError)


def platform_post(*, text: str, links: Iterable[object], **fields: Any) -> Post:
    """A platform's post is cut to our limits rather than refused, since nobody can fix it and send it again."""
    usable = dict.fromkeys(link for link in links if isinstance(link, str) and 0 < len(link) <= MAX_LINK)
    return Post(text=text[:MAX_TEXT], links=list(usable)[:MAX_LINKS], **fields)


def dig(value: Any, *path: str) -> Any:
    """None wherever the path breaks off."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def describe_error(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = describe(error.errors()[0])
        return str(first) if first.field else first.message
    if isinstance(error, KeyError):
        return f"it has no {error}"
    return str(error) if isinstance(error, ValueError) else "it is not shaped like a post"
