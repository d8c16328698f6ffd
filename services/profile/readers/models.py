"""What the routes for a reader's profile take and give."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from services.common.contracts.fields import MAX_BATCH, ApiModel, Id, accepted_as
from services.common.contracts.patterns import with_message
from services.ranking.catalog.subjects import SubjectKind

MAX_CATEGORIES = 1000

ProfilePart = Literal["typed", "rated", "behaviour"]


class ProfileIn(ApiModel):
    categories: dict[Id, Annotated[float, Field(ge=0, le=1e9)]] = Field(
        max_length=MAX_CATEGORIES, examples=[{"Entertainment": 70, "Sports": 30}]
    )
    """Weights on any scale; only their proportions matter."""
    keep_behaviour: bool = True
    """False forgets what the reader's past actions showed. Ratings stay either way."""

    @field_validator("categories", mode="before")
    @classmethod
    def _is_not_too_many(cls, categories: Any) -> Any:
        # `max_length` counts only the valid entries, and an error for each of the others is slow to make.
        if isinstance(categories, dict) and len(categories) > MAX_CATEGORIES:
            raise ValueError(f"give {MAX_CATEGORIES:,} categories at most")
        return categories

    @field_validator("categories")
    @classmethod
    def _has_an_interest(cls, categories: dict[str, float]) -> dict[str, float]:
        if not any(categories.values()):
            raise ValueError("give at least one category a weight above 0")
        return categories


class Subject(ApiModel):
    """Something to follow or mute. Letter case does not matter."""

    kind: SubjectKind
    name: Annotated[
        Id, Field(pattern=with_message(r"^[^\x00-\x1f]*[^\W_][^\x00-\x1f]*$", "text with a letter or digit"))
    ]
    """A `word` may be a phrase, and is looked for in headlines and summaries."""


@accepted_as(ProfileIn)
class Profile(ApiModel):
    id: str
    categories: dict[str, float]
    """Shares that sum to 100, largest first."""


class Influence(ApiModel):
    article: str
    title: str | None
    weight: float
    """In reads, as faded by now. Negative for a dislike."""
    actions: list[str]
    categories: dict[str, float]


@accepted_as(ProfileIn)
class ExplainedProfile(Profile):
    typed: dict[str, float]
    """In `categories`, these override the ratings and actions that came before them."""
    rated: dict[str, float]
    """From the questionnaire. These and earlier typed shares are averaged, and together count as 20 reads."""
    behaviour: dict[str, float]
    """What the reader's actions add to each category, in reads."""
    influences: list[Influence]
    """The articles that weigh most, for or against."""
    follows: list[Subject]
    mutes: list[Subject]


class Question(ApiModel):
    """An article to rate. Its category is hidden, so that the reader judges the article."""

    id: str
    title: str
    summary: str
    url: str
    rating: int | None


class Questionnaire(ApiModel):
    items: list[Question]


class Rating(ApiModel):
    article: Id
    rating: Literal[0, 1, 2]
    """Not interesting, interesting, very interesting."""


class RatingsIn(ApiModel):
    ratings: list[Rating] = Field(min_length=1, max_length=1000)
    partial: bool = False
    """More are to come, so it is no error that all of them so far are 0."""


class ArticleIds(ApiModel):
    articles: list[str] = Field(max_length=MAX_BATCH)
