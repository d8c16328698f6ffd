"""What the study routes take and give."""

from typing import Annotated, Literal

from pydantic import Field

from services.common.contracts.fields import MAX_BATCH, STORABLE, ApiModel, Id, Time
from services.common.http.versions import Versioned
from services.hybrid.editorial.models import Slug
from services.hybrid.filters import Filters


class StudyIn(ApiModel):
    name: Annotated[str, Field(min_length=1, max_length=200), STORABLE]
    id: Slug | None = None
    """Give one so that a retry finds the same study rather than make a second."""
    articles: Annotated[list[Id], Field(min_length=1, max_length=MAX_BATCH)] | None = None
    """By default the live ones, or the newest 10,000 of them."""
    filters: Filters = Filters()
    depth: int = Field(10, ge=1, le=50)
    """The length of each α's list."""


class StudyPatch(ApiModel):
    open: bool
    """A closed study takes no more participants or ratings."""


class Study(Versioned):
    editable_fields = ("open",)

    id: str
    name: str
    created_at: Time
    open: bool
    invitation: str
    """Any reader who has this code can join."""
    depth: int
    articles: int
    popular_articles: int
    """Those with any popularity. With none, α makes no difference below 1."""
    participants: int
    finished: int


class Invitees(ApiModel):
    readers: list[Id] = Field(min_length=1, max_length=1_000)


class Joining(ApiModel):
    invitation: Id


class Participation(ApiModel):
    study: str
    name: str
    open: bool
    reader: str
    status: Literal["invited", "rating", "finished"]
    rated: int
    total: int
    """0 until the pool is made."""


class PooledArticle(ApiModel):
    """It shows no score, category or rank, so that the rating is blind."""

    id: str
    title: str
    summary: str
    url: str
    source: str | None
    image: str | None
    rating: int | None


class Pool(Participation):
    items: list[PooledArticle]


class PoolRating(ApiModel):
    article: Id
    rating: Literal[0, 1, 2]
    """Not interesting, interesting, very interesting."""


class PoolRatings(ApiModel):
    ratings: list[PoolRating] = Field(min_length=1, max_length=1_000)


class AlphaResult(ApiModel):
    alpha: float
    mawp: float
    low: float | None
    """With `high`, the 95 % interval of MAWP. Null until participants differ."""
    high: float | None
    map: float
    """Mean average precision, which counts any rating above 0 as a yes."""


System = Literal["popularity", "profile", "blend"]


class SystemResult(ApiModel):
    system: System
    alpha: float
    """1 for popularity, 0 for the profile, and for the blend the best of those between."""
    mawp: list[float]
    """Of the lists cut at rank 1, 2 and so on."""


class PairedTest(ApiModel):
    first: System
    second: System
    difference: float
    """The first's MAWP less the second's."""
    t: float | None
    """Null with one participant, or when every participant's difference is the same."""
    df: int
    p: float | None
    """Two-sided."""


class StudyReport(ApiModel):
    """Percentages, over the participants who have finished."""

    participants: int
    finished: int
    mean_pool: float | None
    """How many articles a participant had to rate."""
    best_alpha: float | None
    by_alpha: list[AlphaResult]
    by_rank: list[SystemResult]
    tests: list[PairedTest]


class Application(ApiModel):
    placement: Slug
