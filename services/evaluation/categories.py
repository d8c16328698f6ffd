"""Measures the category model on labelled articles, beside the paper's kNN trained on the same data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ValidationError
from scipy.stats import binomtest

from services.classifier.categories.taxonomy import Taxonomy
from services.classifier.learning.fitting import fit
from services.classifier.learning.predictors import CategoryWeights
from services.classifier.learning.trainer import MAX_LABELLED_PER_CATEGORY, MAX_UNLABELLED
from services.classifier.learning.training_set import Example, training_set_of
from services.common.contracts.fields import ApiModel, Text
from services.common.errors import InvalidError
from services.common.http.problems import describe
from services.common.importing.columns import ColumnNames
from services.common.importing.records import Record, records
from services.common.text.embedding import Embedder, article_text


@dataclass(frozen=True)
class Labelled:
    text: str
    category: str
    """Empty in a training row that stands for one of a site's unlabelled articles."""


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


class _LabelledRow(ApiModel):
    title: Text
    summary: Text | None = None
    body: Text | None = None
    category: str = ""


_COLUMNS = ColumnNames(
    "labelled articles",
    {
        "title": "headline text",
        "summary": "description abstract excerpt teaser standfirst",
        "body": "content",
        "category": "label section",
    },
    required=("title", "category"),
)


def evaluate(
    taxonomy: Taxonomy, embedder: Embedder, test: Sequence[Labelled], train: Sequence[Labelled] = ()
) -> Result:
    texts = [each.text for each in test]
    tested = set(texts)
    unseen = [each for each in train if each.text not in tested]
    # As a server does, learn from the last of each category.
    labelled = [
        each
        for name in taxonomy.names
        for each in [each for each in unseen if each.category == name][-MAX_LABELLED_PER_CATEGORY:]
    ]
    vectors = embedder.embed([each.text for each in labelled])
    examples = [Example(each.text, vector, each.category) for each, vector in zip(labelled, vectors, strict=True)]
    others = [each.text for each in unseen if not each.category][-MAX_UNLABELLED:]
    training_set = training_set_of(
        taxonomy, embedder.embed, examples, list(zip(others, embedder.embed(others), strict=True))
    )
    embeddings = embedder.embed(texts)

    truth = [each.category for each in test]
    ours = fit("linear", training_set).predict(texts, embeddings)
    return Result(
        **_accuracy(truth, ours).model_dump(),
        knn=_accuracy(truth, fit("knn", training_set).predict(texts, embeddings)),
        articles=len(test),
        trained_on=len(labelled),
        left_out_of_training=len(train) - len(unseen),
        categories=_by_category(taxonomy, truth, [next(iter(each)) for each in ours]),
    )


def read_labelled(text: str, taxonomy: Taxonomy, *, training: bool = False) -> list[Labelled]:
    """A bad row stops it, since leaving rows out would change the figures."""
    articles = []
    for record in records(text, _COLUMNS):
        try:
            articles.append(_labelled(record, taxonomy, training=training))
        except InvalidError as error:
            raise InvalidError(f"{record.place}: {error}") from None
    if not any(article.category for article in articles):
        raise InvalidError("it has no article with a category")
    return articles


def _labelled(record: Record, taxonomy: Taxonomy, *, training: bool) -> Labelled:
    if record.problem:
        raise InvalidError(record.problem)
    try:
        row = _LabelledRow.model_validate(record.fields)
    except ValidationError as error:
        raise InvalidError(str(describe(error.errors()[0]))) from None
    if not (row.category or training):
        raise InvalidError("category: Field required")
    category = row.category and (taxonomy.of_section(row.category) or taxonomy.require(row.category))
    return Labelled(article_text(row.title, row.summary, row.body), category)


def _accuracy(truth: Sequence[str], predicted: Sequence[CategoryWeights]) -> Accuracy:
    pairs = list(zip(truth, predicted, strict=True))
    right = sum(category == next(iter(top)) for category, top in pairs)
    low, high = binomtest(right, len(pairs)).proportion_ci(method="wilson")
    top3 = float(np.mean([category in top for category, top in pairs]))
    return Accuracy(top1=right / len(pairs), top1_interval=(low, high), top3=top3)


def _by_category(taxonomy: Taxonomy, truth: Sequence[str], chosen: Sequence[str]) -> dict[str, CategoryResult]:
    results = {}
    for name in taxonomy.names:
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
