"""The admin key and the signing key, and writing the private files that hold them."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import SecretStr


def load_or_create_key(given: "SecretStr | None", path: Path, prefix: str = "") -> str:
    """The key from the settings, or else the one in that file, which the first start creates."""
    if given:
        return given.get_secret_value()
    if not path.exists():
        write_private(path, f"{prefix}{secrets.token_urlsafe(32)}\n")
    return path.read_text().strip()


def write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)
