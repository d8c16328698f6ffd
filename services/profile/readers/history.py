"""What a reader has read, saved and liked, for the pages that show it."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field
from sqlalchemy import select

from services.common.auth.access import allow, api_router
from services.common.changefeed.follower import fetch_rows
from services.common.contracts.fields import ApiModel, Id, Page, Time
from services.common.contracts.patterns import with_message
from services.common.contracts.topics import CARDS
from services.common.errors import UnavailableError
from services.common.http.app import ContextDep
from services.profile.events import event_store
from services.profile.tables import articles, interactions, is_published
from services.ranking.readers.interactions import current_actions

router = api_router("readers")

Mark = Literal["read", "like", "dislike", "bookmark"]
_MARKS: tuple[Mark, ...] = ("read", "like", "dislike", "bookmark")


class Visited(ApiModel):
    id: str
    title: str
    summary: str
    url: str
    source: str | None = None
    """The publisher. Null while the ingest service is down."""
    at: Time
    """When the reader last did anything with it."""


class MarksAsked(ApiModel):
    articles: list[Id] = Field(max_length=1000, examples=[["world/2026/x"]])


class Marks(ApiModel):
    marks: dict[str, list[Mark]]
    """By article, for those that have any."""


@router.get("/v1/readers/{reader:path}/history")
@allow("own")
def get_history(
    reader: Id,
    context: ContextDep,
    kind: Literal["read", "saved"] = "read",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[
        str | None, Query(pattern=with_message(r"^[0-9]{1,9}$", "the `next_cursor` of the page before"))
    ] = None,
) -> Page[Visited]:
    """The articles that a reader has read, or saved, the last first. Withdrawn and expired ones are left out."""
    skip = int(cursor or 0)
    query = (
        select(articles, interactions.c.at)
        .join(interactions, interactions.c.article == articles.c.id)
        .where(interactions.c.reader == reader, interactions.c[kind], is_published())
        .order_by(interactions.c.at.desc(), articles.c.id)
    )
    with context.database.read() as connection:
        found = [
            Visited.model_validate(row._asdict()) for row in connection.execute(query.offset(skip).limit(limit + 1))
        ]
    with suppress(UnavailableError):
        cards = fetch_rows(context.service_client, CARDS, [each.id for each in found])
        for each in found:
            each.source = cards[each.id].source if each.id in cards else None
    return Page(items=found[:limit], next_cursor=str(skip + limit) if len(found) > limit else None)


@router.post("/v1/readers/{reader:path}/marks")
@allow("own")
def get_marks(reader: Id, body: MarksAsked, context: ContextDep) -> Marks:
    """Which of these articles a reader has read, liked, disliked or saved, to draw their buttons. It stores nothing."""
    with context.database.read() as connection:
        actions = event_store.actions_on(connection, [(reader, article) for article in body.articles])
    current = {article: current_actions(its) for (_, article), its in actions.items()}
    marks = {article: [mark for mark in _MARKS if mark in kinds] for article, kinds in current.items()}
    return Marks(marks={article: its for article, its in marks.items() if its})
