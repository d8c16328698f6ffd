"""Makes a reader's lists: asks the other services for what is not in memory, and does without what they cannot give."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from services.common import clock
from services.common.context import Context
from services.common.errors import NotFoundError, UnavailableError
from services.common.solr import Core
from services.hybrid import cursors
from services.hybrid.boxes import Box
from services.hybrid.breaker import Breaker
from services.hybrid.briefs import Brief
from services.hybrid.categories import check_categories
from services.hybrid.newsstand import Newsstand
from services.hybrid.personal import personal_scores
from services.hybrid.rack import Item
from services.hybrid.related import MOST_RELATED, Archive
from services.hybrid.supply import Supply
from services.hybrid.tastes import Tastes
from services.ranking.reader import Taste


class Lists:
    def __init__(self, context: Context, newsstand: Newsstand, supply: Supply, archive: Archive) -> None:
        self.tastes = Tastes(context.peers, newsstand.catalog)
        self._database, self._peers = context.database, context.peers
        self._newsstand = newsstand
        self._supply = supply
        self._archive = archive
        self._categories_core = Core("categories", context.settings, timeout=5)
        self._solr = Breaker("solr", seconds=2)

    async def page(
        self, reader: str | None, briefs: Sequence[Brief], *, article: str | None = None, cursor: str | None = None
    ) -> list[dict[str, Any]]:
        """A `Recommendations` for each brief, with no story in two of them. They share the request's filters."""
        if filters := briefs[0].filters:
            await check_categories(filters.category, self._newsstand.catalog, self._peers)
        unavailable = self._supply.silent()
        earlier = await cursors.read(cursor, self._database)
        wanted = sum(brief.limit for brief in briefs if brief.strategy == "related")
        related = await self._related(article, wanted + earlier.place, unavailable) if wanted and article else []
        taste = await self._taste(reader, unavailable)
        boxes = [Box(self._newsstand, brief, taste, start=earlier.place) for brief in briefs]
        served = earlier.served
        if article:
            served = cursors.adding(served, [{"id": article, "story": article}])
        # Pins go first, or a box above could take the story that an editor put in one below.
        for box in boxes:
            box.pin(served)
            served = cursors.adding(served, [item for _, item in box.pinned])
        for box in boxes:
            if box.brief.strategy == "related" and article:
                box.fill_with(related, served)
            elif box.brief.strategy == "personal" and not box.brief.placement:
                await self._through_solr(box, taste, served, unavailable)
            else:
                box.fill(served)
            served = cursors.adding(served, box.body)
        on_page = served[len(earlier.stored) + len(earlier.carried) :]
        return [await self._reply(box, earlier, on_page, unavailable) for box in boxes]

    async def _reply(
        self, box: Box, earlier: cursors.Cursor, on_page: cursors.Served, unavailable: set[str]
    ) -> dict[str, Any]:
        brief, items, cursor = box.brief, box.items, None
        if box.more:
            place = earlier.place + len(items)
            try:
                cursor = await cursors.write(earlier, on_page, place=place, database=self._database)
            except SQLAlchemyError:
                unavailable.add("database")
        return {
            "id": brief.new_id(),
            "placement": brief.name,
            "title": brief.placement.title if brief.placement else "",
            "experiment": brief.experiment,
            "variant": brief.variant,
            "strategy": brief.strategy,
            "fallback": bool(unavailable),
            "unavailable": sorted(unavailable),
            "items": items,
            "next_cursor": cursor,
        }

    async def _taste(self, reader: str | None, unavailable: set[str]) -> Taste:
        if reader:
            try:
                return await self.tastes.of(reader)
            except UnavailableError:
                unavailable.add("profile")
        return self.tastes.last_known(reader)

    async def _related(self, article: str, wanted: int, unavailable: set[str]) -> list[Item]:
        try:
            # Some will be filtered out, read already or in another box.
            return await self._archive.related(article, min(10 + 2 * wanted, MOST_RELATED), unavailable)
        except NotFoundError:
            return []  # the page may be up before its article is pushed, and its other boxes must not fail

    async def _through_solr(self, box: Box, taste: Taste, served: cursors.Served, unavailable: set[str]) -> None:
        """Asks for ever more of Solr's best, until what was read or folded cannot have hidden a better article."""
        catalog, rows = self._newsstand.catalog, 100 + 2 * (box.brief.limit + len(served))
        held = self._newsstand.visible() if box.reaches_back else catalog.live
        since = catalog.published.min(where=held, initial=clock.now())
        query = partial(personal_scores, self._categories_core, taste.reader.categories, since=since)
        try:
            while True:
                scores = await self._solr.call(partial(asyncio.to_thread, query, rows=rows))
                box.fill(served, scores)
                if len(scores) < rows or (box.more and box.body[-1]["score"] > min(scores.values())):
                    return
                rows *= 8
        except UnavailableError:
            unavailable.add("solr")
            box.fill(served)
