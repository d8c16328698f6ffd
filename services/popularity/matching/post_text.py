"""A post's text: the links in it, its plain text, and the fingerprint that finds duplicates."""

import html
import re

from services.common.text.hashing import hash64
from services.common.text.tokens import words_of

_URL = re.compile(r"https?://[^\s<>\"]+", re.IGNORECASE)
_NOISE = re.compile(rf"</?[a-z][^<>]*>|{_URL.pattern}|(?<!\w)@[\w.@-]+|^RT\b", re.IGNORECASE)
_HASHTAG = re.compile(r"#\w+")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")


def links_in(text: str) -> list[str]:
    return [html.unescape(link).rstrip(".,;:!?)]'’”…") for link in _URL.findall(text)] if "://" in text else []


def plain_text(text: str) -> str:
    """The text without markup, links or handles, and with #HashTags split into words."""
    text = html.unescape(_NOISE.sub(" ", text))
    return _HASHTAG.sub(lambda tag: _CAMEL_CASE_BOUNDARY.sub(" ", tag[0]), text).strip()


def text_fingerprint(text: str) -> int | None:
    """The same for copies of a text that differ in case, punctuation, numbers, handles, links or tags."""
    found = words_of(plain_text(_HASHTAG.sub(" ", text))) or words_of(plain_text(text))
    return hash64(" ".join(sorted(set(found)))) if found else None
