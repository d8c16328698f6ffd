"""Conditional writes (RFC 9110), so that an edit made from a stale copy does not overwrite a colleague's.

A version is a hash of each editable field. So it needs no storage, a feed's polls do not change it, and a refusal can
say which fields have changed.
"""

from dataclasses import dataclass
from textwrap import shorten
from typing import Annotated, Any, ClassVar

import orjson
from fastapi import Depends, Header
from pydantic import computed_field

from services.common.contracts.fields import ApiModel
from services.common.errors import StaleError
from services.common.text.hashing import hash_hex

_DIGITS = 8


class Versioned(ApiModel):
    """A reply for something that several people edit. Its route sends the version as the `ETag` too."""

    editable_fields: ClassVar[tuple[str, ...]] = ()

    def editable(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(self.editable_fields))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def version(self) -> str:
        """Send it as `If-Match`, and a write gets 412 if someone else has made a change since."""
        return "-".join(map(_digest, self.editable().values()))


@dataclass(frozen=True)
class Precondition:
    if_match: str | None = None
    if_none_match: str | None = None

    def check(self, current: Versioned | None, what: str) -> None:
        """Call it in the transaction that writes. `what` is as in "this placement"."""
        if self.if_match is not None:
            if current is None:
                raise StaleError(f"Someone else has deleted {what}, or it never existed. Nothing was saved.")
            if not _matches(self.if_match, current):
                changes = _changes(_tags(self.if_match)[0], current)
                raise StaleError(
                    f"Someone else has changed {what} since you loaded it{changes}. "
                    "Nothing was saved: load it again, and repeat your change."
                )
        if self.if_none_match is not None and current is not None and _matches(self.if_none_match, current):
            raise StaleError(f"Someone has already made {what}, and it was left as it is.")


def _tags(header: str) -> list[str]:
    # A proxy that compresses a reply marks its tag as weak.
    return [tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")]


def _matches(header: str, current: Versioned) -> bool:
    return not {"*", current.version}.isdisjoint(_tags(header))


def _digest(value: object) -> str:
    return hash_hex(orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode())[:_DIGITS]


def _changes(seen: str, current: Versioned) -> str:
    fields, digests = current.editable(), seen.split("-")
    if len(digests) != len(fields) or any(len(digest) != _DIGITS for digest in digests):
        return ""
    changed = (field for field, digest in zip(fields.items(), digests, strict=True) if _digest(field[1]) != digest)
    return ": " + ", and ".join(_described(name.replace("_", " "), value) for name, value in changed)


def _described(name: str, value: object) -> str:
    if isinstance(value, dict | list):
        return f"there is a change to its {name}"
    if isinstance(value, bool):
        return f"{name} is now {'on' if value else 'off'}"
    return f"its {name} is now “{shorten(str(value), 100)}”" if value not in (None, "") else f"it now has no {name}"


async def _precondition(
    if_match: Annotated[str | None, Header(description="Write only if this is still its `version`.")] = None,
    if_none_match: Annotated[str | None, Header(description="`*` writes only if it does not exist yet.")] = None,
) -> Precondition:
    return Precondition(if_match, if_none_match)


PreconditionDep = Annotated[Precondition, Depends(_precondition)]
