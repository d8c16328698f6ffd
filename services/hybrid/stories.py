"""The other reports that go under a story's one card."""

from collections.abc import Mapping

from services.hybrid.rack import Item
from services.ranking.arrays import Mask
from services.ranking.strategies.base import Ask

MAX_REPORTS = 5


def other_reports(row: int, ask: Ask, unblocked: Mask | None, listings: Mapping[int, Item]) -> list[Item]:
    """The newest that the reader could have been given in its place."""
    reports = []
    for other in ask.shelf.other_reports(row):
        if ask.unread.item(other) and (unblocked is None or unblocked.item(other)):
            reports.append(as_report(listings[other]))
            if len(reports) == MAX_REPORTS:
                break
    return reports


def as_report(listing: Item) -> Item:
    return {"id": listing["id"], "title": listing["title"], "url": listing["url"], "source": listing["source"]}
