"""Hides the secrets that a private feed's address may hold."""

import re
from urllib.parse import urlsplit

from services.ingest.feeds.starter import starter_feeds

HIDDEN = "***"

# The user name is hidden as well as the password, since some sites take a token in its place.
_CREDENTIALS = re.compile(r"^(https?://)[^/?#]*@")
_WORD = re.compile(r"[^\W_]+")
_USUAL_WORDS = "all articles atom blog default feed feeds format home index json latest news php posts rdf rss rss2 xml"


def with_hidden_credentials(url: str) -> str:
    return _CREDENTIALS.sub(rf"\1{HIDDEN}@", url)


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub(r"\1", url)


def with_hidden_tokens(url: str, *, labels: str) -> str:
    """A token can look like any word, so a path and query show only if all their words are usual or in `labels`."""
    parts = urlsplit(url)
    words = set(_WORD.findall(f"{parts.path} {parts.query} {parts.fragment}".lower()))
    unknown = words - {*_USUAL_WORDS.split(), *_WORD.findall(labels.lower())}
    if url in starter_feeds() or len("".join(unknown)) <= 2:
        return url
    return f"{parts.scheme}://{parts.netloc}/{HIDDEN}"
