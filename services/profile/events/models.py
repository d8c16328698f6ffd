"""What the event routes take and give."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from services.common.contracts.fields import MAX_BATCH, ApiModel, Id, Time


class Event(ApiModel):
    id: Id
    """Yours, and unique for the reader: an event that is sent again counts once."""
    reader: Id | None = None
    """A reader's token may leave it out."""
    article: Id
    type: Literal["shown", "read", "like", "dislike", "bookmark", "share", "rating", "unlike", "unbookmark"]
    """`unlike` takes back a like or a dislike."""
    at: Time | None = None
    seconds: Annotated[float, Field(ge=0)] | None = None
    """Time spent on a `read`. It may follow the click in a second event."""
    rating: Literal[0, 1, 2] | None = None
    """For a `rating`: not interesting, interesting, very interesting."""
    list_id: Id | None = None
    """The `id` of the list of recommendations that the article was shown in or opened from."""

    @model_validator(mode="after")
    def _rating_has_a_value(self) -> Self:
        if self.type == "rating" and self.rating is None:
            raise ValueError("an event of type rating needs `rating`: 0, 1 or 2")
        return self


class EventsIn(ApiModel):
    events: list[Event] = Field(min_length=1, max_length=MAX_BATCH)


class Accepted(ApiModel):
    accepted: int
    duplicates: int
