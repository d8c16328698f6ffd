"""Reads the rows of a CSV or JSON file as articles to post to the API."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any

import orjson

from services.common.contracts.articles import DESCRIPTIVE_FIELDS
from services.common.errors import FormatError
from services.common.importing.columns import ColumnNames, Safeguard, date_safeguard
from services.common.importing.validation import OnLeftOut, read_rows
from services.ingest.articles.models import ArticleIn

# Each field, and the other names that it goes by. Case, spaces and punctuation are ignored.
_ALIASES = {
    "id": "articleid guid",
    "title": "headline",
    "url": "link permalink weburl articleurl",
    "summary": "description abstract excerpt teaser standfirst",
    "body": "content text fulltext",
    "published_at": (
        "published publisheddate publishdate publicationdate pubdate datepublished publishedon publishedtime "
        "publishtime firstpublished firstpublishedat postdate postedat postedon posted date datetime timestamp "
        "createdat created createdon createddate datecreated"
    ),
    "updated_at": "updated updatedon lastupdated dateupdated modified modifiedat lastmodified datemodified",
    "restricted": (
        "isrestricted paywall paywalled ispaywalled haspaywall behindpaywall premium ispremium subscriberonly "
        "subscribersonly membersonly"
    ),
    "embargo_until": "embargo embargodate embargotime embargoeduntil embargoed embargoend embargoends embargoat",
    "expires_at": "expires expiry expirydate expiration expirationdate expireson",
    "categories": "",
    **{name: field.aliases for name, field in DESCRIPTIVE_FIELDS.items()},
}
_EMBARGO = re.compile(
    r"emb[ar]{1,3}g|sperrfrist|\b(go ?live|not ?before|scheduled?|release ?(date|time|at|on)?$"
    r"|(hold|held|hidden|hide) ?until|(publish|available|visible|live|valid) ?(from|after)|publish ?(at|on)$)"
)
_PAYWALL = re.compile(
    r"pay ?wal|premium|subscri|restrict|accessible"
    r"|\b(members?( ?only|ship)?|locked|gated|metered|paid|free|access|tier)\b"
)
_EXPIRY = re.compile(r"expir|\b(unpublish|take ?down|(available|visible|valid) ?(until|to)\b)")
# Some systems keep an embargo or a paywall in a general column, where only the value shows it.
_STATUS = re.compile(r"\b(status|state|visibility|audience)\b")
_UNPUBLISHED = re.compile(r"draft|private|future|scheduled|embargo|unpublished", re.IGNORECASE)
_PAID = re.compile(r"paid|paywall|premium|member|subscriber|restricted", re.IGNORECASE)
_SAFEGUARDS = (
    Safeguard("embargo_until", "an embargo", lambda words, _: _EMBARGO.search(words)),
    Safeguard("restricted", "a paywall", lambda words, _: _PAYWALL.search(words)),
    Safeguard("embargo_until", "an embargo", lambda words, value: _STATUS.search(words) and _UNPUBLISHED.match(value)),
    Safeguard("restricted", "a paywall", lambda words, value: _STATUS.search(words) and _PAID.match(value)),
    Safeguard("expires_at", "an expiry", lambda words, _: _EXPIRY.search(words)),
    date_safeguard("published_at"),
)
_COLUMNS = ColumnNames("articles", _ALIASES, ("title", "url"), _SAFEGUARDS)
_CLOSED = "true t yes y on 1 1.0 x paid premium paywall paywalled restricted locked subscribers"
_OPEN = "false f no n off 0 0.0 free open public"
_IS_RESTRICTED = dict.fromkeys(_CLOSED.split(), True) | dict.fromkeys(_OPEN.split(), False)
_TIMES = ("published_at", "updated_at", "embargo_until", "expires_at")


def read_articles(
    text: str,
    *,
    day_first: bool | None = None,
    zone: tzinfo = UTC,
    ignored: Collection[str] = (),
    on_left_out: OnLeftOut | None = None,
) -> Iterator[ArticleIn | FormatError]:
    """An article for each good row, and for each bad one its line and what is wrong."""
    return read_rows(
        text,
        _COLUMNS,
        _article,
        times=_TIMES,
        literal=("id", "title"),
        day_first=day_first,
        zone=zone,
        ignored=ignored,
        on_left_out=on_left_out,
    )


def _article(fields: dict[str, Any]) -> ArticleIn:
    return ArticleIn.model_validate({name: _value(name, value) for name, value in fields.items()})


def _value(name: str, value: Any) -> Any:
    """Convert a cell to the type that its field expects. In CSV even a list or a mapping arrives as text."""
    if name == "restricted":
        if (restricted := _IS_RESTRICTED.get(str(value).strip().lower())) is None:
            raise FormatError(f"restricted: {str(value)[:80]!r} should be yes or no")
        return restricted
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
