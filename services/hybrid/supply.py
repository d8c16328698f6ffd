"""The mirrors that fill this replica's newsstand, and which of their owners have gone quiet."""

from typing import Annotated, Any

from fastapi import Depends, Request

from services.common.context import Context
from services.common.following import Mirror
from services.common.topics import CARDS, CLASSIFICATIONS, DESK, POPULARITY, TALLIES
from services.hybrid.newsstand import Newsstand


class Supply:
    def __init__(self, context: Context, newsstand: Newsstand) -> None:
        self._cards = cards = Mirror(context, CARDS, newsstand.apply_cards)
        self._desk = Mirror(context, DESK, newsstand.apply_desk)
        self.mirrors: list[Mirror[Any]] = [
            cards,
            self._desk,
            Mirror(context, CLASSIFICATIONS, newsstand.apply_classifications, after=cards),
            Mirror(context, POPULARITY, newsstand.apply_popularity, after=cards),
            Mirror(context, TALLIES, newsstand.apply_tallies, after=cards),
        ]

    async def check(self) -> None:
        """A list can do without the rest, but not without the articles or the editors' blocks."""
        await self._cards.check()
        await self._desk.check()

    def silent(self) -> set[str]:
        return {mirror.topic.owner for mirror in self.mirrors if not mirror.current}


async def stocked(request: Request) -> Newsstand:
    await request.app.state.parts[Supply].check()
    newsstand: Newsstand = request.app.state.parts[Newsstand]
    return newsstand


NewsstandDep = Annotated[Newsstand, Depends(stocked)]
