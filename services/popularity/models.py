from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from services.common.contracts.fields import MAX_BATCH, STORABLE, ApiModel, Id, Time
from services.common.contracts.patterns import with_message

MAX_TEXT = 30_000
MAX_LINKS = 200
MAX_LINK = 4096

Author = Annotated[str, Field(max_length=512, coerce_numbers_to_str=True), STORABLE]
Link = Annotated[str, Field(max_length=MAX_LINK), STORABLE]
Count = Annotated[int, Field(ge=0, le=10**9)]


class Post(ApiModel):
    id: Id
    text: Annotated[str, Field(max_length=MAX_TEXT), STORABLE] = ""
    """Needed unless the post has `links` or an `original`."""
    author: Author | None = None
    """An account counts once for an article. Only a hash of this is stored."""
    created_at: Time | None = None
    """Its arrival, if missing or later than that."""
    links: list[Link] | None = Field(None, max_length=MAX_LINKS)
    """Expanded addresses. Those in the text are found too."""
    source: str = Field("api", pattern=with_message(r"^[a-z0-9_.-]{1,32}$", "up to 32 of a-z, 0-9, _, . and -"))
    """The name under which trending stories count it."""
    kind: Literal["post", "repost", "like"] = "post"
    original: Id | None = None
    """The post that this one reposts, likes or quotes, and counts through."""
    reposts: Count = 0
    """As the platform reports them, when they are not sent one by one."""
    likes: Count = 0
    edited_at: Time | None = None
    """A post sent again replaces the stored one only if this is later."""
    alias: Id | None = None
    """A second id, by which a deletion may name the post."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.kind != "post" and not self.original:
            raise ValueError(f"a {self.kind} needs `original`, the id of the post that it is of")
        if not (self.text or self.links or self.original or "text" in self.model_fields_set):
            raise ValueError("a post needs `text`")
        return self


class Delivery(ApiModel):
    """Posts and deletions, from the API, a file or a source. Deletions are applied last."""

    posts: list[Post] = Field(default_factory=list, max_length=MAX_BATCH)
    deleted: list[Id] = Field(default_factory=list, max_length=MAX_BATCH)
    """Ids of posts that must stop counting."""
    deleted_authors: list[Author] = Field(default_factory=list, max_length=MAX_BATCH)
    """Accounts whose stored posts must stop counting. Those that arrive later count."""

    def __len__(self) -> int:
        return len(self.posts) + len(self.deleted) + len(self.deleted_authors)

    def extend(self, other: "Delivery") -> None:
        self.posts += other.posts
        self.deleted += other.deleted
        self.deleted_authors += other.deleted_authors


class Receipt(ApiModel):
    accepted: int
    """Posts that were new, or edits."""
    duplicates: int
    deleted: int


class StoredPost(ApiModel):
    id: str
    source: str
    created_at: Time
    state: Literal["waiting", "matched", "deleted"]
    text: str | None
    """Null once matching no longer needs it."""
    links: list[str] | None
    original: str | None
    counts_for: dict[str, float]
    """What it has added to each article, before any decay."""


class Score(ApiModel):
    id: str
    score: float


class Chart(ApiModel):
    items: list[Score]
    matching: Literal["checked", "plain"]
    waiting: int
    """Posts that are stored but not matched yet."""
