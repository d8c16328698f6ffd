"""Tells crawlers from readers, since some of them run a page's scripts."""

import re
from functools import cache, lru_cache

from crawleruseragents import CRAWLER_USER_AGENTS_DATA
from fastapi import Request

# Apps and servers call through HTTP libraries, and a newsroom tests its pages in a scripted browser.
_ALLOWED_TAGS = {"http-library", "browser-automation"}


def is_crawler(request: Request) -> bool:
    return _names_a_crawler(request.headers.get("user-agent", "")[:400])


@lru_cache(4096)
def _names_a_crawler(agent: str) -> bool:
    return any(pattern.search(agent) for pattern in _patterns())


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(each["pattern"]) for each in CRAWLER_USER_AGENTS_DATA if _ALLOWED_TAGS.isdisjoint(each["tags"])]
