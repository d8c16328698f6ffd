"""Regular expressions that check input, each with the words that a user is shown in its place."""

from collections.abc import Mapping
from typing import Any

_WORDS: dict[str, str] = {}


def with_message(pattern: str, should_be: str) -> str:
    """For a field's `pattern`, as in `Field(pattern=worded(r"^[a-z]+$", "small letters"))`."""
    _WORDS[pattern] = f"should be {should_be}"
    return pattern


def message_of(error: Mapping[str, Any]) -> str:
    """What one of pydantic's errors says, in plain words."""
    return _WORDS.get(error.get("ctx", {}).get("pattern", "")) or str(error["msg"]).removeprefix("Value error, ")
