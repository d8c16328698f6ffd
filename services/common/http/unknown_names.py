"""Finds the body fields and query parameters that a route does not take, which would otherwise be dropped silently.

The route checks them and not the model, since models also read stored JSON, files and other servers' replies.
"""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any, get_args
from urllib.parse import parse_qsl

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from services.common.contracts.fields import returned_fields
from services.common.http.problems import MAX_FAULTS

_Location = tuple[str | int, ...]
_LONGEST_NAME = 100
# The names that are nearest in meaning, for those that are spelt like none of ours.
_SYNONYMS = {"paywall|premium|subscri|locked": ("restricted",), "date|time|_at$": ("at", "published_at", "created_at")}
_PARAMETER_NAME = re.compile(r"(?:^|&)([^&=]*)")


def refuse_unknown_parameters(query: bytes, known: frozenset[str]) -> None:
    """Names that start with `_` are left to the caller, for defeating caches."""
    text = query.decode("latin-1")
    # Every list passes through here, and names seldom need decoding.
    if not text or known.issuperset(_PARAMETER_NAME.findall(text)):
        return
    given = dict(parse_qsl(text, keep_blank_values=True))
    _refuse(
        _error(("query",), name, known, "parameter") for name in given if name not in known and not name.startswith("_")
    )


def refuse_unknown_fields(body: object, model: type[BaseModel] | None) -> None:
    """`model` is None for a route that takes no body."""
    if isinstance(body, dict):
        _refuse(_unknown_fields(body, model, ("body",)))


def _refuse(errors: Iterator[dict[str, Any]]) -> None:
    if first := list(islice(errors, MAX_FAULTS)):
        raise RequestValidationError(first)


def _unknown_fields(given: dict[str, Any], model: type[BaseModel] | None, at: _Location) -> Iterator[dict[str, Any]]:
    known, nested = _fields_of(model)
    if not known.issuperset(given):
        allowed = known | returned_fields(model, given.keys())
        yield from (_error(at, name, known, "field") for name in given if name not in allowed)
    for name, inner in nested.items():
        value = given.get(name)
        if isinstance(value, dict):
            yield from _unknown_fields(value, inner, (*at, name))
        elif isinstance(value, list):
            its_known, its_nested = _fields_of(inner)
            for index, item in enumerate(value):
                if isinstance(item, dict) and (its_nested or not its_known.issuperset(item)):
                    yield from _unknown_fields(item, inner, (*at, name, index))


@cache
def _fields_of(model: type[BaseModel] | None) -> tuple[frozenset[str], dict[str, type[BaseModel]]]:
    """Its fields' names, and the model of each field that holds one or a list of them."""
    fields = {field.alias or name: field for name, field in (model.model_fields if model else {}).items()}
    return frozenset(fields), {name: inner for name, field in fields.items() if (inner := model_in(field.annotation))}


def model_in(annotation: Any) -> type[BaseModel] | None:
    """`Post` of `list[Post] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)


def _error(at: _Location, name: str, known: Collection[str], kind: str) -> dict[str, Any]:
    name = name[:_LONGEST_NAME].encode(errors="replace").decode()
    choices = ", ".join(sorted(known))
    synonyms = [each for like, ours in _SYNONYMS.items() if re.search(like, name.lower()) for each in ours]
    if close := get_close_matches(name.lower(), known, n=1) or [each for each in synonyms if each in known]:
        advice = f"did you mean `{close[0]}`?"
    elif known:
        advice = f"the nearest is `{get_close_matches(name.lower(), known, n=1, cutoff=0)[0]}`, of {choices}"
    else:
        advice = "this route takes none"
    return {"type": "extra_forbidden", "loc": (*at, name), "msg": f"unknown {kind}; {advice}"}
