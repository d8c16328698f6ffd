"""Regular expressions that check input, each with the error message that a user sees instead of the expression."""

from collections.abc import Mapping
from typing import Any

_MESSAGES: dict[str, str] = {}


def with_message(pattern: str, should_be: str) -> str:
    """For a field's `pattern`, as in `Field(pattern=with_message(r"^[a-z]+$", "small letters"))`."""
    _MESSAGES[pattern] = f"should be {should_be}"
    return pattern


def message_of(error: Mapping[str, Any]) -> str:
    """What one of pydantic's errors says, in plain words."""
    return _MESSAGES.get(error.get("ctx", {}).get("pattern", "")) or str(error["msg"]).removeprefix("Value error, ")
