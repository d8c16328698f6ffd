"""What the event routes take and give."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from services.common.auth.list_ids import MAX_SIGNED_LENGTH, short_id
from services.common.contracts.fields import MAX_BATCH, MAX_ID_LENGTH, PRINTABLE, ApiModel, Id, Time

ListId = Annotated[
    str, Field(min_length=1, max_length=MAX_SIGNED_LENGTH, pattern=PRINTABLE, coerce_numbers_to_str=True)
]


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
    list_id: ListId | None = None
    """The `id` of the list of recommendations that the article was shown in or opened from."""

    @field_validator("id", mode="before")
    @classmethod
    def _without_signature(cls, value: Any) -> Any:
        """Pages often make an event's id from its list's, whose signature could make it too long."""
        return short_id(value) if isinstance(value, str) else value

    @field_validator("list_id")
    @classmethod
    def _short_unless_signed(cls, value: str | None) -> str | None:
        if value and len(value) > MAX_ID_LENGTH and len(short_id(value)) > MAX_ID_LENGTH:
            raise ValueError(f"should be a list's `id` as it was served, or have at most {MAX_ID_LENGTH} characters")
        return value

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
