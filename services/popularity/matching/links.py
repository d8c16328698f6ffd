"""Matching by link: finds the articles at the addresses in a post."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, select

from services.common.db.lookups import select_in
from services.common.text.hashing import hash64
from services.common.text.urls import canonical_url
from services.popularity.matching.post_text import links_in
from services.popularity.tables import articles

_LINKS = select(articles.c.link, articles.c.id)


def link_keys(post: Row[Any]) -> set[int]:
    return {link_key(link) for link in (*(post.links or ()), *links_in(post.text or ""))}


def linked(connection: Connection, keys: Iterable[int]) -> dict[int, list[str]]:
    """The articles at each of the links."""
    found = defaultdict(list)
    for key, article in select_in(connection, _LINKS, articles.c.link, keys):
        found[key].append(article)
    return found


def link_key(url: str) -> int:
    return hash64(canonical_url(url))
