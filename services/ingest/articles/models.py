"""The request and response models of the article routes."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import AfterValidator, Field, create_model

from services.common.contracts.articles import FACETS, TEXT_FIELDS, CardFields
from services.common.contracts.fields import MAX_BATCH, PRINTABLE, STORABLE, ApiModel, Id, Page, Time, accepted_as
from services.ingest.formats import markup
from services.ingest.formats.items import BODY_LENGTH

M = TypeVar("M", bound=ApiModel)


def _with_fields(names: Iterable[str], kind: object, *, default: object, before: str) -> Callable[[type[M]], type[M]]:
    """Give a model a field of this kind for each name that it does not declare itself.

    They go ahead of the field `before`, because the order of fields shows in the OpenAPI document.
    """

    def extend(model: type[M]) -> type[M]:
        fields: list[tuple[str, Any]] = [
            (name, (field.annotation, field)) for name, field in model.model_fields.items()
        ]
        position = list(model.model_fields).index(before)
        fields[position:position] = [(name, (kind, default)) for name in names if name not in model.model_fields]
        return cast("type[M]", create_model(model.__name__, __base__=ApiModel, __module__=__name__, **dict(fields)))

    return extend


def _web_address(text: str) -> str:
    if url := markup.web_address(text):
        return url
    raise ValueError(f"should be an http:// or https:// address of at most {markup.MAX_URL} characters")


def _not_blank(text: str) -> str:
    if line := markup.one_line(text):
        return line
    raise ValueError("should not be blank")


def _within_html_limits(text: str) -> str:
    if markup.has_markup(text) and (excess := markup.excess_in(text)):
        raise ValueError(f"the HTML {excess}")
    return text


def _language(tag: str) -> str:
    if code := markup.language_code(tag):
        return code
    raise ValueError("should be a language code, such as en or pt-BR")


WebAddress = Annotated[str, STORABLE, AfterValidator(_web_address)]
ShortText = Annotated[str, Field(max_length=256), STORABLE, AfterValidator(markup.one_line)]
TextLine = Annotated[str, Field(max_length=1000), STORABLE, AfterValidator(markup.one_line)]
FilterValues = Annotated[tuple[ShortText, ...], Field(max_length=100)]
LongText = Annotated[str, Field(max_length=BODY_LENGTH), STORABLE, AfterValidator(_within_html_limits)]


# A descriptive field is listed here only if it needs stricter validation than a line of text.
@_with_fields(TEXT_FIELDS, TextLine | None, default=None, before="image")
class ArticleIn(ApiModel):
    id: Id | None = None
    """Your own id. Without one, the article is known by its URL and we make a short id."""
    title: Annotated[str, Field(max_length=1000), STORABLE, AfterValidator(_not_blank)]
    """Plain text."""
    url: WebAddress
    summary: LongText | None = None
    """Text or HTML. Without one, the start of the body serves, unless the article is restricted."""
    body: LongText | None = None
    """Text or HTML."""
    published_at: Time | None = None
    updated_at: Time | None = None
    """A version with an older time than the stored one is ignored. A future time stands for its first arrival."""
    section: ShortText | None = None
    tags: Annotated[list[ShortText], Field(max_length=200)] | None = None
    source: ShortText | None = None
    """The publisher; by default the URL's host."""
    image: WebAddress | None = None
    language: Annotated[str, AfterValidator(_language)] | None = None
    restricted: bool = False
    """Behind a paywall. If it is left out, a stored article keeps its value."""
    embargo_until: Time | None = None
    """If it is left out, a stored article keeps its embargo; null lifts it."""
    expires_at: Time | None = None
    categories: Annotated[dict[Id, Annotated[float, Field(ge=0, le=1e9)]], Field(max_length=100)] | None = None
    """Used as they are, in place of the classifier's."""


class ArticlesIn(ApiModel):
    articles: list[ArticleIn] = Field(min_length=1, max_length=MAX_BATCH)


class Stored(ApiModel):
    ids: list[str]
    """In the order given."""
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    """Those that were already stored as given, or in a newer version."""


@accepted_as(ArticleIn)
class ArticleCard(CardFields):
    published_at: Time
    updated_at: Time | None


@accepted_as(ArticleIn)
class Article(ArticleCard):
    body: str
    """Plain text, with a blank line between paragraphs."""
    body_html: str
    """Sanitised, and safe to put in a page."""
    categories: dict[str, float] | None
    """Those that were posted with it."""
    arrived_at: Time
    embargo_until: Time | None
    expires_at: Time | None


class ArticlesQuery(ApiModel):
    feed: Id | None = None
    """A feed's id."""
    folder: ShortText | None = None
    """Any of the feeds in it."""
    source: ShortText | None = None
    section: ShortText | None = None
    url: Annotated[str, Field(max_length=2_000, pattern=PRINTABLE)] | None = None
    """A page's address, in any of its spellings. Only the article that has, or once had, it is listed."""
    limit: int = Field(50, ge=1, le=10_000)
    cursor: str | None = None


@_with_fields(FACETS, FilterValues, default=(), before="feed")
class SearchQuery(ApiModel):
    q: Annotated[str, Field(max_length=200), STORABLE] = ""
    """Words that must all appear. `"a phrase"` and `-word` work; all else is plain text."""
    feed: FilterValues = ()
    category: FilterValues = ()
    """The article's strongest, in any letter case."""
    restricted: bool | None = None
    since: Time | None = None
    """Published at or after."""
    until: Time | None = None
    """Published before."""
    sort: Literal["relevance", "newest", "oldest"] = "relevance"
    limit: int = Field(20, ge=1, le=200)
    cursor: str | None = None


class Highlights(ApiModel):
    """HTML: escaped text with the matching words in `<mark>`."""

    title: str
    text: str


class Hit(ArticleCard):
    score: float
    highlights: Highlights


class FacetValue(ApiModel):
    value: str
    count: int


class SearchResults(Page[Hit]):
    total: int
    facets: dict[str, list[FacetValue]]
    """The commonest sources, sections, tags, authors and languages among all the hits."""
