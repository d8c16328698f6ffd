"""Reads the rows of a CSV or JSON file as articles to post to the API."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any

import orjson

from services.common.contracts.articles import DESCRIPTIVE_FIELDS
from services.common.errors import FormatError
from services.common.importing.records import ColumnNames
from services.common.importing.validation import read_rows
from services.ingest.articles.models import ArticleIn

# Each field, and the other names that it goes by. Case, spaces and punctuation are ignored.
_ALIASES = {
    "id": "articleid guid",
    "title": "headline",
    "url": "link permalink weburl articleurl",
    "summary": "description abstract excerpt teaser standfirst",
    "body": "content text fulltext",
    "published_at": "published publisheddate publishdate publicationdate pubdate datepublished date",
    "updated_at": "updated modified lastmodified datemodified",
    "restricted": "paywalled",
    "embargo_until": "embargo",
    "expires_at": "expires expiry",
    "categories": "",
    **{name: field.aliases for name, field in DESCRIPTIVE_FIELDS.items()},
}
_COLUMNS = ColumnNames("articles", _ALIASES, ("title", "url"))
_TIMES = ("published_at", "updated_at", "embargo_until", "expires_at")


def read_articles(text: str, *, day_first: bool | None = None, zone: tzinfo = UTC) -> Iterator[ArticleIn | FormatError]:
    """An article for each good row, and for each bad one its line and what is wrong."""
    return read_rows(text, _COLUMNS, _article, times=_TIMES, literal=("id", "title"), day_first=day_first, zone=zone)


def _article(fields: dict[str, Any]) -> ArticleIn:
    return ArticleIn.model_validate({name: _value(name, value) for name, value in fields.items()})


def _value(name: str, value: Any) -> Any:
    """Convert a cell to the type that its field expects. In CSV even a list or a mapping arrives as text."""
    if name in ("tags", "categories") and isinstance(value, str):
        try:
            return _collection(name, value)
        except ValueError as error:
            raise FormatError(f"{name}: should be like Sports=0.7; Health=0.3") from error
    if name in DESCRIPTIVE_FIELDS and DESCRIPTIVE_FIELDS[name].joins_lists and isinstance(value, list):
        return ", ".join(map(str, value))
    return str(value) if name == "title" and isinstance(value, int | float) else value


def _collection(name: str, cell: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        if cell.startswith(("[", "{")):
            return orjson.loads(cell)
    separator = next((mark for mark in "|;" if mark in cell), ",(?!\\d)" if name == "categories" else ",")
    parts = [
        part for piece in re.split(separator.replace("|", r"\|"), cell.strip("[]{}")) if (part := piece.strip(" '\""))
    ]
    if name == "tags":
        return parts
    pairs = (re.split(r"['\"]?\s*[=:]", part, maxsplit=1) for part in parts)
    return {category.strip(): float(weight[0].replace(",", ".")) if weight else 1.0 for category, *weight in pairs}
