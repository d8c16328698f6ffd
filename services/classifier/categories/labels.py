"""Chooses an article's categories from, in order: an editor's correction, the sender, its section, or the model."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from services.classifier.categories.taxonomy import Taxonomy
from services.classifier.learning.predictors import TOP, CategoryWeights

LabelOrigin = Literal["correction", "given", "section", "model"]

# Over half, so that the section always comes first and the model adds what else the article is about.
_SECTION_SHARE = 0.6


class Label(NamedTuple):
    categories: CategoryWeights
    origin: LabelOrigin


def choose_label(
    taxonomy: Taxonomy,
    *,
    correction: CategoryWeights,
    given: CategoryWeights,
    section: str | None,
    predicted: CategoryWeights,
) -> Label:
    if corrected := [(known, weight) for name, weight in correction.items() if (known := taxonomy.named(name))]:
        return Label(best_first(corrected), "correction")
    if given:
        return Label(as_given(taxonomy, given), "given")
    if section and (category := taxonomy.of_section(section)):
        guessed = ((name, (1 - _SECTION_SHARE) * weight) for name, weight in predicted.items())
        mixed = best_first([*guessed, (category, _SECTION_SHARE)])
        return Label({name: round(weight, 4) for name, weight in list(mixed.items())[:TOP]}, "section")
    return Label(predicted, "model")


def former_categories(taxonomy: Taxonomy, *, earlier: Iterable[str], label: str | None) -> list[str]:
    """Of the categories that an article has been in, and the one that its label names, those that are no more."""
    names = {*earlier, taxonomy.former_name(label) if label else None}
    return sorted(name for name in names if name and not taxonomy.has(name))


def as_given(taxonomy: Taxonomy, given: CategoryWeights) -> CategoryWeights:
    return best_first((taxonomy.named(name) or name, weight) for name, weight in given.items())


def best_first(weights: Iterable[tuple[str, float]]) -> CategoryWeights:
    """The weights in descending order. A category that appears twice gets their sum."""
    sums: CategoryWeights = defaultdict(float)
    for name, weight in weights:
        sums[name] += weight
    return dict(sorted(sums.items(), key=lambda item: -item[1]))
