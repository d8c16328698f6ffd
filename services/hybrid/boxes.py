"""Fills one box from memory. Nothing here waits, so the newsstand cannot change under it."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from services.common import clock
from services.common.errors import InvalidError
from services.hybrid import cursors
from services.hybrid.briefs import Brief
from services.hybrid.composing import Orders, Rank, boosted, compose, spliced
from services.hybrid.editorial.desk import NO_ORDERS
from services.hybrid.newsstand import Newsstand
from services.hybrid.personal import by_row
from services.hybrid.popularity import PARTS
from services.hybrid.rack import MAX_REPORTS, Item, Rack, all_of, label
from services.ranking.arrays import Mask, hashed
from services.ranking.ranker import Pick, recommend
from services.ranking.reader import Taste
from services.ranking.strategies.base import Ask

PINNED = "Chosen by the editors"
_NO_PARTS = dict.fromkeys(PARTS, 0.0)


class Box:
    """`pin`, then one of the `fill` methods, then read `items` and `more`. `start` is the place of its first item."""

    def __init__(self, newsstand: Newsstand, brief: Brief, taste: Taste, *, start: int = 0) -> None:
        self.brief = brief
        self.pinned: list[tuple[int, Item]] = []
        self.body: list[Item] = []
        self.more = False
        self._newsstand = newsstand
        self._taste = taste
        self._start = start
        self._name = brief.name
        self._filters = [each for each in (brief.filters, brief.placement and brief.placement.filters) if each]
        self._caps = {kind: cap for kind, cap in brief.placement.caps if cap} if brief.placement else {}

    @property
    def items(self) -> list[Item]:
        return spliced(self.body, self.pinned)

    def pin(self, served: cursors.Served) -> None:
        newsstand, brief = self._newsstand, self.brief
        orders = newsstand.desk.orders(self._name)
        places = {row: place - self._start for place, row in orders.pins if place < self._start + brief.limit}
        if not places:
            return
        wanted = np.zeros(len(newsstand.rack), np.bool_)
        wanted[list(places)] = True
        ask = newsstand.ask(self._taste, back_numbers=not newsstand.catalog.live[wanted].all())
        passed = brief.filters.passed(newsstand.rack) if brief.filters else None
        eligible = all_of(wanted, passed, orders.unblocked, self._unserved(served))
        picks = {pick.row: pick for pick in recommend("hybrid", ask, eligible, len(places))}
        self.pinned = [
            (max(place, 0), self._item(picks[row], ask, orders) | {"score": 0.0, "reason": PINNED, "pinned": True})
            for row, place in places.items()
            if row in picks
        ][: brief.limit]

    def fill(self, served: cursors.Served, personal: Mapping[str, float] | None = None) -> None:
        """`personal` is scores that were worked out elsewhere, by article."""
        newsstand, strategy = self._newsstand, self.brief.strategy
        if strategy == "related":
            raise InvalidError("a box of related articles needs the id of the page's own", field="article")
        ask = newsstand.ask(self._taste, alpha=self.brief.alpha, back_numbers=self.reaches_back)
        if personal is not None:
            ask.personal = by_row(personal, newsstand.catalog)[ask.shelf.rows]
        orders = newsstand.desk.orders(self._name)
        if not self._name and strategy != "learned":
            orders = NO_ORDERS  # the formulas stay the papers'
        rank: Rank = partial(recommend, strategy, ask)
        if strategy == "learned":
            ask.boosts = orders.boosts
        elif orders.boosts is not None:
            rank = boosted(rank, orders.boosts)
        picks = self._choose(rank, newsstand.rack, self._unserved(served), orders)
        self.body = [self._item(pick, ask, orders) for pick in picks]

    def fill_with(self, found: Sequence[Item], served: cursors.Served) -> None:
        """From articles that were ranked elsewhere, and may be older than any that we hold."""
        rack = Rack()
        rack.grow(len(found))
        for row, listing in enumerate(found):
            rack.put(row, listing)
        stories = set(cursors.stories_of(served, self._newsstand.catalog).tolist())
        stories.update(served[:, 1].tolist())
        # Muted words are looked for in the articles that we hold, and the other mutes are labels.
        ask, rows = self._newsstand.ask(self._taste, back_numbers=True), self._newsstand.catalog.rows
        wanted = ask.unread
        unserved = ~rack.mask(label(*topic) for topic in self._taste.reader.mutes)
        for row, each in enumerate(found):
            unserved[row] &= hashed(each["story"]) not in stories and (
                each["id"] not in rows or wanted[rows[each["id"]]]
            )

        def in_order(eligible: Mask | None, count: int) -> list[Pick]:
            rows = [row for row in range(len(found)) if eligible is None or eligible[row]][:count]
            return [Pick(row, found[row]["score"], 0.0, 0.0, found[row]["reason"]) for row in rows]

        orders = self._newsstand.desk.orders_on(rack, self._name) if self._name else NO_ORDERS
        rank = in_order if orders.boosts is None else boosted(in_order, orders.boosts)
        picks = self._choose(rank, rack, unserved, orders)
        self.body = [_measured(found[pick.row], pick, _NO_PARTS) for pick in picks]

    @property
    def reaches_back(self) -> bool:
        starts = [start for each in self._filters if (start := each.earliest()) is not None]
        return bool(starts) and clock.now() - max(starts) > self._newsstand.max_age

    def _choose(self, rank: Rank, rack: Rack, unserved: Mask | None, orders: Orders) -> list[Pick]:
        eligible = all_of(unserved, orders.unblocked, *(each.passed(rack) for each in self._filters))
        room = self.brief.limit - len(self.pinned)
        # One more than there is room for shows whether there is another page.
        if self._caps or orders.buried is not None or orders.boosts is not None:
            beside = [item for _, item in self.pinned]
            picks = list(compose(rank, rack, eligible, room + 1, buried=orders.buried, caps=self._caps, beside=beside))
        else:
            picks = rank(eligible, room + 1)
        self.more = len(picks) > room or (bool(self._caps) and len(rank(eligible, len(picks) + 1)) > len(picks))
        return picks[:room]

    def _unserved(self, served: cursors.Served) -> Mask | None:
        catalog = self._newsstand.catalog
        return ~cursors.among(catalog.story, cursors.stories_of(served, catalog)) if len(served) else None

    def _item(self, pick: Pick, ask: Ask, orders: Orders) -> Item:
        newsstand = self._newsstand
        item = _measured(newsstand.listings[pick.row], pick, newsstand.popularity.shares(pick.row, pick.popularity))
        item["also"] = also = []
        # The newest that the reader could have been given in its place.
        for other in ask.shelf.other_reports(pick.row):
            if ask.unread[other] and (orders.unblocked is None or orders.unblocked[other]):
                also.append(newsstand.rack.report(other))
                if len(also) == MAX_REPORTS:
                    break
        return item


def _measured(listing: Item, pick: Pick, parts: dict[str, float]) -> Item:
    return listing | {
        "score": pick.score,
        "popularity": pick.popularity,
        "popularity_parts": parts,
        "personal": pick.personal,
        "reason": pick.reason,
        "pinned": False,
    }
