from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, HttpUrl, TypeAdapter, ValidationError, model_validator

from services.common.contracts.fields import PRINTABLE, ApiModel, Time
from services.common.contracts.patterns import with_message
from services.common.http.public_addresses import is_loopback
from services.common.http.versions import Versioned

SourceKind = Literal["x-stream", "x-search", "bluesky", "mastodon", "mastodon-trends"]
SourceStatus = Literal["starting", "running", "retrying", "rate_limited", "unauthorized", "out_of_budget", "paused"]

# $5 a day, at X's price in 2026.
DAILY_BUDGET = 1000

_X = "https://api.x.com"
# The settings that each kind takes, with their defaults. Those set to `...` have none.
_SETTINGS_BY_KIND: dict[SourceKind, dict[str, object]] = {
    "x-stream": {"url": _X, "rules": ..., "daily_budget": DAILY_BUDGET},
    "x-search": {"url": _X, "query": ..., "daily_budget": DAILY_BUDGET, "interval": 60.0},
    "bluesky": {"url": "wss://jetstream2.us-east.bsky.network/subscribe", "languages": None},
    "mastodon": {"url": ..., "tag": None, "interval": 10.0},
    "mastodon-trends": {"url": ..., "interval": 600.0},
}
USUAL_URLS = {takes["url"] for takes in _SETTINGS_BY_KIND.values()} - {...}


def _address(url: str) -> str:
    url = url if "://" in url else f"https://{url}"
    try:
        parsed = TypeAdapter(HttpUrl).validate_python(url.replace("ws", "http", 1) if url.startswith("ws") else url)
    except ValidationError:
        raise ValueError("should be an address, such as https://mastodon.example") from None
    if parsed.username or parsed.password or parsed.query or parsed.fragment:
        raise ValueError("should have no password, query or fragment; give a token as `token`")
    return url.rstrip("/")


SourceId = Annotated[
    str,
    Field(
        pattern=with_message(
            r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$",
            "up to 64 of A-Z, a-z, 0-9, _, . and -, starting with a letter or digit",
        )
    ),
]
PlatformToken = Annotated[
    str, Field(pattern=with_message(r"^[!-~]{8,2000}$", "8 to 2,000 ASCII characters, with no spaces"))
]


class Options(ApiModel):
    url: Annotated[str, Field(max_length=500, pattern=PRINTABLE), AfterValidator(_address)] | None = None
    """The Mastodon server; or another Jetstream or X address than the usual one."""
    rules: list[Annotated[str, Field(min_length=1, max_length=2048, pattern=PRINTABLE)]] | None = Field(
        None, min_length=1, max_length=1000
    )
    """For `x-stream`."""
    query: str | None = Field(None, min_length=1, max_length=4096, pattern=PRINTABLE)
    """For `x-search`."""
    daily_budget: int | None = Field(None, ge=10, le=10**9)
    """The most posts to take from X in a UTC day."""
    tag: str | None = Field(None, max_length=100, pattern=with_message(r"^#?\w+$", "one hashtag, such as #news"))
    """For `mastodon`: a hashtag's timeline rather than the public one."""
    languages: list[Annotated[str, Field(pattern=with_message(r"^[a-z]{2,3}$", "a code such as en"))]] | None = Field(
        None, max_length=50
    )
    """For `bluesky`: leave out posts that say they are in other languages."""
    interval: float | None = Field(None, ge=0.1, le=86_400)
    """Seconds between polls."""
    paused: bool = False


class SourceSettings(Options):
    kind: SourceKind

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        takes = _SETTINGS_BY_KIND[self.kind]
        for name in Options.model_fields.keys() - {"paused"}:
            if getattr(self, name) is not None and name not in takes:
                raise ValueError(f"a {self.kind} source takes no `{name}`")
            if getattr(self, name) is None and takes.get(name) is ...:
                raise ValueError(f"a {self.kind} source needs `{name}`")
            if getattr(self, name) is None:
                setattr(self, name, takes.get(name))
        if (self.kind == "bluesky") != str(self.url).startswith("ws"):
            raise ValueError(f"`url` should start with {'wss' if self.kind == 'bluesky' else 'https'}://")
        return self


class SourceIn(SourceSettings):
    id: SourceId | None = None
    """Its kind, by default."""
    token: PlatformToken | None = None
    """X's bearer token, or a Mastodon user's. It is never shown again."""

    @model_validator(mode="after")
    def _token_is_safe(self) -> Self:
        address = urlsplit(str(self.url))
        if self.kind.startswith("x-") and not self.token:
            raise ValueError(f"a {self.kind} source needs `token`, your app's bearer token")
        if self.token and self.kind == "bluesky":
            raise ValueError("a bluesky source takes no `token`")
        if self.token and address.scheme != "https" and not is_loopback(address.hostname or ""):
            raise ValueError("`url` should start with https://, or the token would travel in the clear")
        return self


class SourceChange(Options):
    """Only the fields that are given change."""

    token: PlatformToken | None = None


class Source(SourceSettings, Versioned):
    editable_fields = tuple(SourceSettings.model_fields)

    id: str
    has_token: bool
    status: SourceStatus
    received: int
    """Posts, reposts and likes since it was added."""
    per_minute: float
    last_post_at: Time | None
    last_error: str | None
    last_error_at: Time | None
    retry_at: Time | None
    spent_today: int | None
    """Posts that X has charged for in this UTC day."""


class Sources(ApiModel):
    items: list[Source]
