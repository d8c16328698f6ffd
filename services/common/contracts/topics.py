"""What the services publish to one another. A change is a row's whole latest state, so applying it twice is safe."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from services.common.contracts.articles import CardFields

# In the order that changes flow.
SERVICES: tuple[str, ...] = ("ingest", "classifier", "popularity", "profile", "hybrid")


class Change(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    seq: int
    id: str
    deleted: bool = False


class CardChange(Change, CardFields):
    """An article without its text. It is `deleted` once withdrawn or purged."""

    published_at: float
    arrived_at: float
    embargo_until: float | None
    expires_at: float | None
    live_until: float | None
    """Keeps a slow feed's newest items live, however old they are."""
    replaced_by: str | None = None
    """On a deletion: the API posted this feed article's URL under that id, which takes over its clicks and score."""


class ArticleChange(CardChange):
    body: str
    categories: dict[str, float] | None
    """Given by the caller, and used as they are."""
    withdrawn: bool = False
    """On a deletion: someone took it down, as opposed to its being purged or replaced."""


class ClassificationChange(Change):
    categories: dict[str, float]
    former_categories: list[str] = []
    """Categories that it was in, and that the taxonomy no longer has. Rules and mutes on those still cover it."""
    labelled: bool
    """Whether a person chose the top category: by the API, a correction or a feed's section."""
    story: str
    embedding: bytes
    """A unit vector, from `pack_embedding`."""
    published_at: float


class RenameChange(Change):
    """Its id is the name of a category that a newsroom has replaced."""

    successor: str
    merged: bool = False
    """The successor holds more than this category did."""


class PopularityChange(Change):
    score: float
    """What posts have earned an article. Unless matching is plain it decays, and this is its value at `at`."""
    at: float


class CountsChange(Change):
    """How often an article was shown and read on the site."""

    at: float
    counts: list[list[float]]
    """As in `ranking.catalog.decayed_counts`, decayed to `at`."""


class ReadTimesChange(Change):
    """The reads in one slice of time that are their readers' latest of an article."""

    start: int
    reads: bytes
    """An array of `ranking.catalog.recent_reads.READ`."""


class RevocationChange(Change):
    """Ends a key, a token, or a reader's tokens. Its id is one of `Caller.revocation_keys`."""

    at: float
    """What was issued later is not affected."""
    until: float | None
    """When it can be forgotten, because everything that it revokes will have expired."""


class EditorialChange(Change):
    """Its id is `placement/NAME` or `rule/ID`."""

    settings: dict[str, Any]


C = TypeVar("C", bound=Change)


class Changes(BaseModel, Generic[C]):
    changes: list[C]
    position: int
    """The `after` to send for the next page."""
    caught_up: bool


@dataclass(frozen=True)
class Topic(Generic[C]):
    name: str
    owner: str
    change: type[C]
    followers: tuple[str, ...] = ()
    """The followers that store what they apply. `?wait=true` waits for them even before they have first called."""

    @property
    def path(self) -> str:
        return f"/internal/{self.owner}/changes/{self.name}"

    @property
    def page(self) -> type[Changes[C]]:
        return Changes[self.change]  # type: ignore[name-defined]


INDEX = "index"

ARTICLES = Topic("articles", "ingest", ArticleChange, followers=(INDEX, "classifier", "popularity"))
CARDS = Topic("cards", "ingest", CardChange, followers=("profile",))
CLASSIFICATIONS = Topic("classifications", "classifier", ClassificationChange, followers=(INDEX, "profile"))
POPULARITY = Topic("popularity", "popularity", PopularityChange)
ARTICLE_COUNTS = Topic("tallies", "profile", CountsChange)
READ_TIMES = Topic("read_times", "profile", ReadTimesChange)
# The next three are not in TOPICS, so `?wait=true` does not wait for them. The routes that write to them do.
RENAMES = Topic("renames", "classifier", RenameChange, followers=("profile", "hybrid"))
# Every service follows this one.
REVOCATIONS = Topic("revocations", "profile", RevocationChange)
# This one goes from one of hybrid's replicas to all of them.
EDITORIAL = Topic("desk", "hybrid", EditorialChange)

# In the order that changes flow.
TOPICS: tuple[Topic[Any], ...] = (ARTICLES, CARDS, CLASSIFICATIONS, POPULARITY, ARTICLE_COUNTS, READ_TIMES)
