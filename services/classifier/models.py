"""The request and response models of the classifier's routes."""

from typing import Annotated

from pydantic import ConfigDict, Field

from services.classifier.categories.labels import LabelOrigin
from services.classifier.categories.taxonomy import MAX_CATEGORIES, Category, CategoryName, Taxonomy
from services.classifier.learning.predictors import CategoryMethod
from services.common.contracts.fields import MAX_BATCH, ApiModel, Text, Time, accepted_as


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


class Categories(ApiModel):
    items: list[Category]


@accepted_as(Scheme)
class Replacement(Categories):
    moved: dict[str, str]
    """Each former category whose readers' weights, follows and mutes go to a new one."""
    dropped: list[str]
    """Former categories that none takes over from. Readers' weights for them are kept, but match no article."""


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
class Classification(ApiModel):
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
