"""Settings that every service reads. A service's own are in its `settings.py`, on the same base."""

import os
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from platformdirs import user_cache_path, user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from services.common.contracts.patterns import message_of, with_message
from services.common.errors import InvalidError
from services.common.text.urls import DEFAULT_URL

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# The languages that the articles core has an analyser for.
Language = Literal["any", "ar", "da", "de", "en", "es", "fi", "fr", "it", "nl", "no", "pt", "ru", "sv"]
Network = IPv4Network | IPv6Network
Origin = Annotated[
    str,
    Field(pattern=with_message(r"^https?://(\*\.)?[^/*\s]+$", "sites with no path, such as https://www.example.com")),
    BeforeValidator(lambda text: text.lower().rstrip("/")),
]
Address = Annotated[
    str,
    Field(pattern=with_message(r"^https?://", "an address that starts with http:// or https://")),
    BeforeValidator(lambda text: text.rstrip("/")),
]
_SPLIT_LIST = BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value)


class FromEnvironment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BROADSHEET_",
        env_ignore_empty=True,
        # A folder with a file for each setting, as Docker, Kubernetes and systemd hand out secrets.
        secrets_dir=os.environ.get("BROADSHEET_SECRETS") or None,
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )


class Settings(FromEnvironment):
    data: Path = user_data_path("broadsheet")
    cache: Path = user_cache_path("broadsheet")
    url: Address = DEFAULT_URL
    public_url: Address | None = None
    """Where people reach the site, such as `https://news.example.com`, for the links in invitations."""
    admin_key: SecretStr | None = None
    solr_url: Address | None = None
    solr_heap: str = Field("256m", pattern=with_message(r"^\d+[mg]$", "a size such as 512m or 2g"))
    database_url: SecretStr | None = None
    embedding_model: str = DEFAULT_MODEL
    language: Language = "en"
    """Picks Solr's stop words and stemming; `any` has neither."""
    matching: Literal["checked", "plain"] = "checked"
    """`plain` is the published rule: every post's ten best scores, with no check, cap or decay."""
    half_life_hours: float = Field(12.0, gt=0)
    """How long a post's worth takes to halve."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    """`json` writes an object a line, and a line for each request."""

    signing_key: SecretStr | None = None
    """Signs keys and tokens. Whoever has it can make them, so it is never in SQL or in a backup."""
    cors_origins: Annotated[tuple[Origin, ...], NoDecode, _SPLIT_LIST] = ()
    """The sites whose pages may call the API, such as `https://www.example.com, https://*.example.org`."""
    trusted_proxies: Annotated[tuple[Network, ...], NoDecode, _SPLIT_LIST] = ()
    """The addresses or networks whose `X-Forwarded-For` is believed, such as `127.0.0.1, 10.0.0.0/8`."""
    reader_requests_per_minute: int = Field(1_200, gt=0)
    """What one reader's tokens may ask of one replica of a service."""
    address_requests_per_minute: int = Field(6_000, gt=0)
    """What publishable keys and guests at one address may ask of one replica of a service."""

    ingest_url: Address | None = None
    classifier_url: Address | None = None
    popularity_url: Address | None = None
    profile_url: Address | None = None
    hybrid_url: Address | None = None

    def url_of(self, service: str) -> str:
        return str(getattr(self, f"{service}_url") or self.url)

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.admin_key.get_secret_value()}"} if self.admin_key else {}


S = TypeVar("S", bound=FromEnvironment)


def load(kind: type[S]) -> S:
    try:
        return kind()
    except ValidationError as error:
        first = error.errors()[0]
        name = "_".join(["BROADSHEET", *map(str, first["loc"][:1])]).upper()
        raise InvalidError(f"The setting {name} is wrong: {message_of(first)}.") from None
