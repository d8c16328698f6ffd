"""Signed list ids, which prove that we served a list, with its articles, to a reader. Serving stores nothing.

A signed id is the short id, `~`, a MAC, and a keyed tag for each article. Only the short id is ever stored.
"""

import hmac
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from services.common.auth.callers import Signer
from services.common.contracts.readers import LIST_ID_DIGITS
from services.common.settings import Settings

# Room for 1,000 items with five other reports each.
MAX_SIGNED_LENGTH = 25_000
_MAC_LENGTH = 16
# 24 bits: another article passes for one of a list of ten about once in a million tries.
_TAG_LENGTH = 4
_CACHED_TAGS = 50_000
_SIGNATURE = re.compile(rf"(?<=[0-9a-f]{{{LIST_ID_DIGITS}}})~[A-Za-z0-9_-]{{{_MAC_LENGTH},}}")


def short_id(list_id: str) -> str:
    """Without its signature, if it has one."""
    return _SIGNATURE.sub("", list_id) if "~" in list_id else list_id


class ListSigner:
    def __init__(self, settings: Settings) -> None:
        signer = Signer(settings)
        self._mac_key, tag_key = signer.key_for("list ids"), signer.key_for("article tags")
        self._tag = lru_cache(_CACHED_TAGS)(lambda article: _keyed_hash(tag_key, article, _TAG_LENGTH))

    def sign(self, short: str, reader: str | None, items: Iterable[Mapping[str, Any]]) -> str:
        tags = "".join([self._tag(each["id"]) for item in items for each in (item, *item["also"])])
        return f"{short}~{self._mac(short, reader, tags)}{tags}"

    def served_tags(self, list_id: str, reader: str) -> frozenset[str]:
        """The tags of the articles that this list gave the reader. There are none if we did not sign it for them."""
        short, _, signature = list_id.partition("~")
        mac, tags = signature[:_MAC_LENGTH].encode(), signature[_MAC_LENGTH:]
        # A list that was served to no reader is anyone's, since a first visit may get its list before its guest.
        if not any(hmac.compare_digest(mac, self._mac(short, each, tags).encode()) for each in (reader, None)):
            return frozenset()
        return frozenset(tags[start : start + _TAG_LENGTH] for start in range(0, len(tags), _TAG_LENGTH))

    def is_among(self, article: str, tags: frozenset[str]) -> bool:
        return bool(tags) and self._tag(article) in tags

    def _mac(self, short: str, reader: str | None, tags: str) -> str:
        return _keyed_hash(self._mac_key, f"{short}\n{reader or ''}\n{tags}", _MAC_LENGTH)


def _keyed_hash(key: bytes, text: str, length: int) -> str:
    return urlsafe_b64encode(blake2b(text.encode(), key=key, digest_size=length * 3 // 4).digest()).decode()
