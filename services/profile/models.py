"""What the profile service's routes take and give."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from services.common.wire import MAX_BATCH, Id, Model, Time


class ProfileIn(Model):
    categories: dict[Id, Annotated[float, Field(ge=0, le=1e9)]] = Field(
        max_length=1000, examples=[{"Entertainment": 70, "Sports": 30}]
    )
    """Weights on any scale; only their proportions matter."""

    @field_validator("categories")
    @classmethod
    def _has_an_interest(cls, categories: dict[str, float]) -> dict[str, float]:
        if not any(categories.values()):
            raise ValueError("give at least one category a weight above 0")
        return categories


class Profile(Model):
    id: str
    categories: dict[str, float]
    """Shares that sum to 100, largest first."""


class Question(Model):
    """An article to rate. Its category is hidden, so that the reader judges the article."""

    id: str
    title: str
    summary: str
    url: str
    rating: int | None


class Questionnaire(Model):
    items: list[Question]


class Rating(Model):
    article: Id
    rating: Literal[0, 1, 2]
    """Not interesting, interesting, very interesting."""


class RatingsIn(Model):
    ratings: list[Rating] = Field(min_length=1, max_length=1000)


class Event(Model):
    id: Id
    """Yours, and unique for the reader: an event that is sent again counts once."""
    reader: Id
    article: Id
    type: Literal["read"]
    at: Time | None = None


class EventsIn(Model):
    events: list[Event] = Field(min_length=1, max_length=MAX_BATCH)


class Accepted(Model):
    accepted: int
    duplicates: int
