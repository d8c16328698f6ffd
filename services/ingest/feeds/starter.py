"""The feeds that a new site is offered."""

from functools import cache
from importlib.resources import files

from services.ingest.formats.opml import Subscription, parse_opml


@cache
def starter_feeds() -> dict[str, Subscription]:
    """By their addresses."""
    return {feed.url: feed for feed in parse_opml((files("services.ingest.feeds") / "starter.opml").read_bytes())}
