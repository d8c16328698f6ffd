"""Measures the category model on labelled articles, beside the paper's kNN taught the same."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
from pydantic import AliasChoices, BaseModel, Field, ValidationError
from scipy.stats import binomtest

from services.classifier.fitting import fit
from services.classifier.learning import LABELLED_A_CATEGORY
from services.classifier.lessons import Lesson, course_of
from services.classifier.predictors import Weights
from services.classifier.scheme import Scheme
from services.common.embedding import Embedder, article_text
from services.common.errors import InvalidError
from services.common.problems import describe


@dataclass(frozen=True)
class Labelled:
    text: str
    category: str


class Accuracy(BaseModel):
    top1: float
    top1_interval: tuple[float, float]
    """Wilson's, at 95 %."""
    top3: float


class CategoryResult(BaseModel):
    articles: int
    precision: float
    recall: float
    mistaken_for: str | None


class Result(Accuracy):
    knn: Accuracy
    articles: int
    trained_on: int
    left_out_of_training: int
    """Training articles that are in the test file too."""
    categories: dict[str, CategoryResult]


class _Line(BaseModel):
    title: str = Field(min_length=1, validation_alias=AliasChoices("title", "headline", "text"))
    summary: str | None = Field(None, validation_alias=AliasChoices("summary", "description", "standfirst"))
    body: str | None = None
    category: str = Field(validation_alias=AliasChoices("category", "label", "section"))


def evaluate(scheme: Scheme, embedder: Embedder, test: Sequence[Labelled], train: Sequence[Labelled] = ()) -> Result:
    texts = [each.text for each in test]
    tested = set(texts)
    unseen = [each for each in train if each.text not in tested]
    # As a server does, learn from the last of each category.
    taught = [
        each
        for name in scheme.names
        for each in [each for each in unseen if each.category == name][-LABELLED_A_CATEGORY:]
    ]
    vectors = embedder.embed([each.text for each in taught])
    lessons = [Lesson(each.text, vector, each.category) for each, vector in zip(taught, vectors, strict=True)]
    course, embeddings = course_of(scheme, embedder.embed, lessons), embedder.embed(texts)

    truth = [each.category for each in test]
    ours = fit("linear", course).predict(texts, embeddings)
    return Result(
        **_accuracy(truth, ours).model_dump(),
        knn=_accuracy(truth, fit("knn", course).predict(texts, embeddings)),
        articles=len(test),
        trained_on=len(taught),
        left_out_of_training=len(train) - len(unseen),
        categories=_by_category(scheme, truth, [next(iter(each)) for each in ours]),
    )


def read_labelled(path: Path, scheme: Scheme) -> list[Labelled]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InvalidError(f"{path}: save it as UTF-8.") from None
    articles = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                articles.append(_labelled(line.strip(), scheme))
        except InvalidError as error:
            raise InvalidError(f"{path}, line {number}: {error}.") from None
    if not articles:
        raise InvalidError(f"{path} has no articles.")
    return articles


def _labelled(line: str, scheme: Scheme) -> Labelled:
    try:
        given = orjson.loads(line)
    except orjson.JSONDecodeError:
        given = None
    if not isinstance(given, dict):
        raise InvalidError('each line should be one JSON object, as in {"title": "…", "category": "Sports"}')
    try:
        article = _Line.model_validate({key.strip().lower(): value for key, value in given.items()})
    except ValidationError as error:
        fault = describe(error.errors()[0])
        raise InvalidError(f"{fault.field}: {fault.message}") from None
    category = scheme.of_section(article.category) or scheme.require(article.category)
    return Labelled(article_text(article.title, article.summary, article.body), category)


def _accuracy(truth: Sequence[str], predicted: Sequence[Weights]) -> Accuracy:
    pairs = list(zip(truth, predicted, strict=True))
    right = sum(category == next(iter(top)) for category, top in pairs)
    low, high = binomtest(right, len(pairs)).proportion_ci(method="wilson")
    top3 = float(np.mean([category in top for category, top in pairs]))
    return Accuracy(top1=right / len(pairs), top1_interval=(low, high), top3=top3)


def _by_category(scheme: Scheme, truth: Sequence[str], chosen: Sequence[str]) -> dict[str, CategoryResult]:
    results = {}
    for name in scheme.names:
        answers = Counter(answer for category, answer in zip(truth, chosen, strict=True) if category == name)
        if articles := answers.total():
            right = answers.pop(name, 0)
            results[name] = CategoryResult(
                articles=articles,
                precision=right / max(chosen.count(name), 1),
                recall=right / articles,
                mistaken_for=max(answers, key=answers.__getitem__, default=None),
            )
    return results
