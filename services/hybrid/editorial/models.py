"""Placements and rules, as the API takes them and as they are stored."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from services.common.contracts.fields import STORABLE, ApiModel, Id, Time, accepted_as
from services.common.contracts.patterns import with_message
from services.common.http.versions import Versioned
from services.hybrid.filters import Filters
from services.hybrid.windows import Window
from services.ranking.ranker import STRATEGIES
from services.ranking.strategies import StrategyName

MAX_LIMIT = 1_000
DEFAULT_LIMIT = 10

# These go into lists' ids, between dots.
Slug = Annotated[
    str,
    Field(
        pattern=with_message(r"^[a-z0-9][a-z0-9_-]*$", "made of a-z, 0-9, - and _, starting with a letter or digit"),
        max_length=64,
    ),
]
Alpha = Annotated[float, Field(ge=0, le=1)]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT)]


def needs_article(strategy: StrategyName | None) -> bool:
    return strategy is not None and STRATEGIES[strategy].needs_article


class Caps(ApiModel):
    """The most items that one page may have of any one source, category or section."""

    source: Limit | None = None
    category: Limit | None = None
    section: Limit | None = None


class Variant(ApiModel):
    """With neither `strategy` nor `alpha`, it is the placement as it stands."""

    name: Slug
    weight: float = Field(1, ge=0, le=1e6)
    """Its share of the readers, on any scale."""
    strategy: StrategyName | None = None
    alpha: Alpha | None = None


class Experiment(ApiModel):
    name: Slug
    """A new name deals the readers out afresh and starts new results. A variant's ranking cannot change without one."""
    variants: list[Variant] = Field(min_length=2, max_length=10)
    """The first is the control."""

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if len({variant.name for variant in self.variants}) < len(self.variants):
            raise ValueError("give each variant a name of its own")
        if not any(variant.weight for variant in self.variants):
            raise ValueError("give at least one variant a weight above 0")
        return self


class PlacementIn(ApiModel):
    title: Annotated[str, Field(max_length=200), STORABLE] = ""
    """The heading to draw above the box."""
    strategy: StrategyName | None = None
    """By default `hybrid` if there is an `alpha`, and otherwise the best one, `learned`."""
    alpha: Alpha | None = None
    """Popularity's share of the blend."""
    window: Window | None = None
    """Over which `most-read` counts readers, from 1h to 7d. By default an hour, or up to a day on a quiet site."""
    chart: bool | None = None
    """Whether `popular` is a chart here, as `most-read` always is. By default it is only in `most-talked-about`."""
    limit: Limit = DEFAULT_LIMIT
    filters: Filters = Filters()
    caps: Caps = Caps()
    experiment: Experiment | None = None

    @model_validator(mode="after")
    def _related_for_all_or_none(self) -> Self:
        # Callers learn from the placement's own strategy that they must name an article.
        variants = self.experiment.variants if self.experiment else []
        if not needs_article(self.strategy) and any(needs_article(variant.strategy) for variant in variants):
            raise ValueError("a variant can be `related` only if the placement's own strategy is")
        return self


@accepted_as(PlacementIn, in_part=True)
class Placement(PlacementIn, Versioned):
    editable_fields = tuple(PlacementIn.model_fields)

    name: str
    built_in: bool
    """Deleting a built-in placement restores its defaults."""

    @property
    def is_chart(self) -> bool:
        return bool(BUILT_IN.get(self.name, self).chart if self.chart is None else self.chart)


class Placements(ApiModel):
    items: list[Placement]


BUILT_IN = {
    name: Placement(name=name, built_in=True, **settings)
    for name, settings in dict[str, dict[str, object]](
        {
            "for-you": {"title": "For you", "strategy": "learned"},
            "most-talked-about": {"title": "Most talked about", "strategy": "popular", "chart": True},
            "most-read": {"title": "Most read", "strategy": "most-read"},
            "latest": {"title": "Latest", "strategy": "latest"},
            "related": {"title": "Related", "strategy": "related", "limit": 5},
            "digest": {"title": "Your news", "strategy": "learned"},
        }
    ).items()
}
# The site, Atom feeds and digests ask for these with no article.
WITHOUT_ARTICLE = {name for name, placement in BUILT_IN.items() if not needs_article(placement.strategy)}


class RuleIn(ApiModel):
    action: Literal["pin", "boost", "bury", "block"]
    kind: Literal["article", "story", "tag", "source", "section", "category", "feed"] = "article"
    target: Id
    """An article's, a story's or a feed's id, or else a name in any letter case."""
    placement: Slug | None = None
    """Null for everywhere. A pin needs one."""
    position: Limit = 1
    """A pin's place in the list."""
    factor: float = Field(2, ge=0.01, le=100)
    """What a boost multiplies the score by. Below 1 it lowers it."""
    starts_at: Time | None = None
    expires_at: Time | None = None
    """By default a pin lasts 24 hours, and other rules until they are deleted."""
    note: Annotated[str, Field(max_length=500), STORABLE] = ""
    """Why, for the other editors."""

    @model_validator(mode="after")
    def _pin_has_a_place(self) -> Self:
        if self.action == "pin" and (self.kind != "article" or self.placement is None):
            raise ValueError("a pin needs an article as its `target`, and a `placement`")
        return self

    def in_force(self, now: float) -> bool:
        return (self.starts_at is None or self.starts_at <= now) and (self.expires_at is None or now < self.expires_at)


class VersionedRule(RuleIn, Versioned):
    editable_fields = ("position", "factor", "starts_at", "expires_at", "note")


class StoredRule(VersionedRule):
    reports: tuple[str, ...] = ()
    """Some articles of a story. Its id ends if it merges into a larger one, and they show where it went."""


class Rule(VersionedRule):
    id: str
    title: str | None
    """The headline, for a rule on an article or a story that we have."""
    matches: int
    """How many recent articles it covers. With 0, check the target's spelling."""


class Rules(ApiModel):
    items: list[Rule]
