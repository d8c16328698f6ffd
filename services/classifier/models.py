"""The request and response models of the classifier's routes."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PrivateAttr

from services.classifier.categories.labels import LabelOrigin
from services.classifier.categories.taxonomy import MAX_CATEGORIES, Category, CategoryName, Taxonomy
from services.classifier.learning.predictors import CategoryMethod
from services.common.contracts.fields import MAX_BATCH, ApiModel, Text, Time, accepted_as
from services.common.http.versions import Versioned


class TextsIn(ApiModel):
    texts: list[Text] = Field(min_length=1, max_length=MAX_BATCH)
    """Each is best as a headline and its opening sentences."""


class Prediction(ApiModel):
    categories: dict[str, float]
    """The top three, best first."""


class Predictions(ApiModel):
    results: list[Prediction]


# The API's name for a taxonomy, which generated clients use.
class Scheme(Taxonomy):
    pass


@accepted_as(Scheme)
class Categories(Versioned):
    items: list[Category]
    # The version is that of the whole taxonomy, even where the items are shown without their details.
    _digest: str = PrivateAttr("")

    @classmethod
    def of(cls, taxonomy: Taxonomy, *, details: bool = True, **more: Any) -> Self:
        fields = None if details else {"items": {"__all__": {"name", "description"}}}
        categories = cls.model_validate(taxonomy.model_dump(include=fields) | more)
        categories._digest = taxonomy.digest
        return categories

    def editable(self) -> dict[str, Any]:
        return {"categories": [self._digest]}


@accepted_as(Scheme)
class Replacement(Categories):
    moved: dict[str, str]
    """Each former category whose readers' weights go to a new one. Unless it is `merged`, so does all that names it."""
    merged: list[str]
    """Those whose successor holds more than they did. Rules, placements' filters, follows and mutes that name one
    keep that name, and cover only the articles that were in it or are labelled so. Review those rules and filters."""
    dropped: list[str]
    """Former categories that none takes over from. Readers' weights for them are kept, but match no article.
    What else names one is treated as for a merged one."""


class CorrectionIn(ApiModel):
    categories: dict[CategoryName, Annotated[float, Field(gt=0, le=1e9)]] = Field(
        min_length=1, max_length=MAX_CATEGORIES
    )
    """Weights on any scale; they are stored as shares of 1."""


@accepted_as(CorrectionIn)
class Correction(ApiModel):
    model_config = ConfigDict(from_attributes=True)

    article: str
    title: str
    categories: dict[str, float]
    corrected_at: Time


@accepted_as(CorrectionIn)
class Classification(Versioned):
    model_config = ConfigDict(from_attributes=True)

    id: str
    title: str
    url: str
    publisher: str
    published_at: Time
    categories: dict[str, float]
    origin: LabelOrigin
    """What decided the categories."""
    story: str

    def editable(self) -> dict[str, Any]:
        """Only its correction counts, since a new model may change the rest at any time."""
        shares = (f"{name} {weight:.0%}" for name, weight in self.categories.items())
        return {"correction": ", ".join(shares) if self.origin == "correction" else None}


class Story(ApiModel):
    id: str
    articles: list[Classification]
    """The oldest first."""


class Stories(ApiModel):
    items: list[Story]


class ModelStatus(ApiModel):
    version: int
    method: CategoryMethod
    embedder: str
    trained_at: Time
    examples: int
    """The descriptions, topics and examples that it learned from."""
    labelled: int
    """The site's own labelled articles that it learned from."""
    training: bool
    """Whether a model that was asked for is still to come."""
    reclassifying: int
    """Articles that this model has yet to look at."""
